// A slot tracker to which metadata can be added, and which can tell which node
// is in each slot. That lets text printed with it be given lasting numbers.
#pragma once

#include "record/Identities.h"

#include "llvm/IR/ModuleSlotTracker.h"

namespace px {

class MetadataSlots {
public:
  /// Starts with the slots that LLVM gives to all the metadata of M.
  explicit MetadataSlots(const llvm::Module &M);
  MetadataSlots(const MetadataSlots &) = delete;

  llvm::ModuleSlotTracker Tracker;

  /// Returns the nodes, indexed by slot.
  const std::vector<const llvm::MDNode *> &nodes() const { return Nodes; }

  /// Gives slots to Node and the nodes that it reaches, if they lack them. LLVM
  /// prints a node that has no slot as its address.
  void add(const llvm::MDNode &Node);

private:
  llvm::AbstractSlotTrackerStorage *Storage = nullptr;
  std::vector<const llvm::MDNode *> Nodes;
};

/// Calls Visit on each operand of Node that is itself a node.
template <typename Visitor>
void forEachOperandNode(const llvm::MDNode &Node, Visitor Visit) {
  for (const llvm::MDOperand &Operand : Node.operands())
    if (auto *Inner = llvm::dyn_cast_or_null<llvm::MDNode>(Operand.get()))
      Visit(*Inner);
}

} // namespace px
