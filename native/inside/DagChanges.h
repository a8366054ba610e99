// Finds what has changed in one SelectionDAG since it was last looked at, and
// keeps its lines in an order that changes as little as it can.
#pragma once

#include "inside/DagNodes.h"

namespace px {

/// A node's creation, or the replacement of its uses.
struct DagEvent {
  unsigned Number;
  /// The number of its call stack: see CallStacks.h.
  unsigned Stack;
  /// The value that replaced the node, written as an operand; or empty for a
  /// creation.
  std::string Replacement;
};

/// What changed between two looks.
struct DagChange {
  /// The lines that are new or different, by number.
  std::vector<std::pair<unsigned, NodeText>> Lines;
  /// The change to the order of the lines: those in [Start, End) are replaced
  /// by the lines whose numbers are in Inserted.
  size_t Start = 0, End = 0;
  std::vector<unsigned> Inserted;
  /// The replacements, and the creations of nodes that are still in use, in
  /// order.
  std::vector<DagEvent> Events;

  bool empty() const {
    return Lines.empty() && Start == End && Inserted.empty();
  }
  /// Writes it as passexplorer/probes/inside/watched_dags.py reads it.
  void write(llvm::json::OStream &Out) const;
};

class DagChanges {
public:
  DagChanges(const llvm::SelectionDAG &DAG, DagNodes &Nodes)
      : DAG(DAG), Nodes(Nodes) {}

  /// Notes an event, for the next look.
  void note(DagEvent Event) { Events.push_back(std::move(Event)); }
  /// Returns what has changed since the last look. The DAG must be between two
  /// rewrites. The nodes in Schedule, if any, are put in that order.
  DagChange look(llvm::ArrayRef<unsigned> Schedule = {});

private:
  struct Line {
    const llvm::SDNode *Node = nullptr;
    uint64_t Hash = 0;
    NodeText Text;
    /// The number of the last look that found the node, and that ordered it.
    unsigned SeenAt = 0, OrderedAt = 0;
  };

  void appendInOrder(unsigned Number, std::vector<unsigned> &NewOrder);
  std::vector<DagEvent> takeLastingEvents();
  void reorder(llvm::ArrayRef<unsigned> Schedule, DagChange &Change);

  const llvm::SelectionDAG &DAG;
  DagNodes &Nodes;
  llvm::DenseMap<unsigned, Line> Lines;
  std::vector<unsigned> Order;
  std::vector<DagEvent> Events;
  unsigned LookCount = 0;
};

} // namespace px
