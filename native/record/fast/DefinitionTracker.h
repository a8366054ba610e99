// Logs the definitions of metadata nodes and struct types when text first names
// them, and again when a pass has edited one in place.
#pragma once

#include "record/ModuleWriter.h"
#include "record/fast/Attribution.h"
#include "record/fast/LinePrinter.h"

namespace px {

class DefinitionTracker {
public:
  /// Takes note of all the definitions that the module has.
  DefinitionTracker(llvm::Module &M, ModuleWriter &Writer, LinePrinter &Printer,
                    Attribution &Blame);

  /// Takes note of a node that text is about to name, and of those that it
  /// reaches. Returns its number.
  uint32_t meet(const llvm::MDNode &Node);
  /// Watches a node under a number, in place of any other.
  void watch(const llvm::MDNode &Node, uint32_t Number);

  /// These look for edits in place.
  void checkNode(uint32_t Number);
  void checkNode(const llvm::MDNode *Node);
  /// Most nodes are uniqued locations, which LLVM's own passes never edit.
  void checkAllNodes(bool WithLocations);
  /// Tells whether a type has been renamed or filled in.
  bool checkTypes();
  /// For when a name has changed that a constant in any node may show.
  void reprintNodesWithValues();

  /// Offers the writer what has been met or edited.
  void flush();

private:
  struct WatchedNode {
    const llvm::MDNode *Node = nullptr;
    uint32_t Fields = 0;
    uint32_t VerifiedAt : 30;
    uint32_t IsUniquedLocation : 1;
    /// Whether it holds a global, or a constant that may be rewritten.
    uint32_t HoldsValues : 1;
  };

  uint32_t hashFields(const WatchedNode &W) const;
  void flushEditedNodes();
  uint64_t hashTypes() const;
  void meetAllTypes();

  llvm::Module &M;
  ModuleWriter &Writer;
  Identities &Ids;
  LinePrinter &Printer;
  Attribution &Blame;
  /// By number.
  std::vector<WatchedNode> Nodes;
  std::vector<uint32_t> NewNodes;
  /// Each one's number, and when it was last known to be as it was logged.
  std::vector<std::pair<uint32_t, uint32_t>> EditedNodes;
  std::vector<llvm::StructType *> Types;
  uint64_t TypeFields = 0;
  uint32_t TypesVerifiedAt = 0;
  std::optional<uint32_t> TypesEditedSince;
};

} // namespace px
