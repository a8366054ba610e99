#include "record/MetadataSlots.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace px {

MetadataSlots::MetadataSlots(const Module &M) : Tracker(&M) {
  Tracker.setProcessHook([this](AbstractSlotTrackerStorage *TrackerStorage,
                                const Module *,
                                bool) { Storage = TrackerStorage; });
  // The tracker reads the module when it is first asked something.
  MDNode::get(M.getContext(), {})->printAsOperand(nulls(), Tracker);
  ModuleSlotTracker::MachineMDNodeListType SlotsAndNodes;
  Tracker.collectMDNodes(SlotsAndNodes, 0, Storage->getNextMetadataSlot());
  Nodes.resize(SlotsAndNodes.size());
  for (auto [Slot, Node] : SlotsAndNodes)
    Nodes[Slot] = Node;
}

void MetadataSlots::add(const MDNode &Root) {
  Storage->createMetadataSlot(&Root);
  if (Storage->getNextMetadataSlot() == Nodes.size())
    return;
  Nodes.resize(Storage->getNextMetadataSlot());
  SmallVector<const MDNode *> Work{&Root};
  while (!Work.empty()) {
    const MDNode *Node = Work.pop_back_val();
    if (int Slot = Storage->getMetadataSlot(Node); Slot >= 0 && !Nodes[Slot]) {
      Nodes[Slot] = Node;
      forEachOperandNode(*Node,
                         [&](const MDNode &Inner) { Work.push_back(&Inner); });
    }
  }
}

} // namespace px
