// Logs the definition of each metadata node and struct type when printed text
// first refers to it, and again whenever a pass has edited it in place.
#pragma once

#include "record/ModuleWriter.h"
#include "record/fast/Attribution.h"
#include "record/fast/LinePrinter.h"

namespace px {

/// Watches metadata nodes and struct types for edits by hashing their fields.
/// Definitions reach the writer only when flush() is called.
class DefinitionTracker {
public:
  /// Starts to watch all the nodes and types that the module has now.
  DefinitionTracker(llvm::Module &M, ModuleWriter &Writer, LinePrinter &Printer,
                    Attribution &Attributor);

  /// Starts to watch Node and every node that it reaches, unless they are
  /// watched already. Returns the lasting number with which Node is printed.
  uint32_t registerNode(const llvm::MDNode &Node);
  /// Watches Node under Number, replacing any node that had that number.
  void watch(const llvm::MDNode &Node, uint32_t Number);

  /// Queues a node for flush() if it has been edited in place since its last
  /// check. Does nothing for a node that is not watched.
  void checkNode(uint32_t Number);
  void checkNode(const llvm::MDNode *Node);
  /// Calls checkNode() on every watched node. Uniqued DILocations are skipped
  /// unless WithLocations is set: they are most of the nodes, and LLVM's own
  /// passes never edit them.
  void checkAllNodes(bool WithLocations);
  /// Returns whether any struct type has been renamed or given a body, and if
  /// so queues all the types to be logged again.
  bool checkTypes();
  /// Queues every node that has a value as an operand to be printed again. This
  /// is needed when a global that such a value may name has been renamed.
  void reprintNodesWithValues();

  /// Gives the writer the definitions of all new and edited nodes and types.
  void flush();

private:
  struct WatchedNode {
    const llvm::MDNode *Node = nullptr;
    /// The hash of the node's fields with its low bit set, or 0 until the node
    /// is first flushed.
    uint32_t Fields = 0;
    uint32_t VerifiedAt : 30;
    uint32_t IsUniquedLocation : 1;
    /// Whether an operand is a global, or a constant that may be rewritten.
    uint32_t HoldsValues : 1;
  };

  uint32_t hashFields(const WatchedNode &W) const;
  void flushEditedNodes();
  uint64_t hashTypes() const;
  void registerAllTypes();

  llvm::Module &M;
  ModuleWriter &Writer;
  Identities &Ids;
  LinePrinter &Printer;
  Attribution &Attributor;
  /// The watched nodes, indexed by their lasting numbers.
  std::vector<WatchedNode> Nodes;
  /// The numbers of the nodes that the next flush() must hash and define.
  std::vector<uint32_t> NewNodes;
  /// For each edited node: its number, and the clock at which it was last known
  /// to match the log.
  std::vector<std::pair<uint32_t, uint32_t>> EditedNodes;
  std::vector<llvm::StructType *> Types;
  uint64_t TypesHash = 0;
  uint32_t TypesVerifiedAt = 0;
  std::optional<uint32_t> TypesEditedSince;
};

} // namespace px
