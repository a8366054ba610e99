#include "record/fast/IdentityReuse.h"
#include "record/Positions.h"
#include "record/fast/PrintedFields.h"

using namespace llvm;

namespace px {

std::vector<const MDNode *> namedNodes(const Module &M) {
  std::vector<const MDNode *> Nodes;
  for (const NamedMDNode &Named : M.named_metadata())
    append_range(Nodes, Named.operands());
  return Nodes;
}

/// The block that was at an index when the function was last described.
static BlockState &formerBlock(GlobalState &State, size_t Index) {
  return State.FormerOrder ? *(*State.FormerOrder)[Index]
                           : *State.Blocks[Index];
}

static bool mayDiffer(GlobalState &State, size_t Index) {
  BlockState &B = *State.Blocks[Index];
  return B.IsDirty || &B != &formerBlock(State, Index);
}

/// Whether it has as many arguments, blocks and instructions in each as it had.
static bool hasSameShape(GlobalState &State) {
  auto *F = dyn_cast<Function>(State.Global);
  if (State.Header.empty() ||
      (State.FormerOrder && State.FormerOrder->size() != State.Blocks.size()) ||
      (!State.Blocks.empty() && F->arg_size() != State.Arguments.size()))
    return false;
  for (auto [Index, B] : enumerate(State.Blocks))
    if (mayDiffer(State, Index) &&
        B->Block->size() + 1 != formerBlock(State, Index).Values.size())
      return false;
  return true;
}

/// False if some value could not be printed as the one that was in its place.
bool IdentityReuse::assignByPosition(GlobalState &State) {
  auto Assign = [&](const Value &V, const ValueRecord &Old) {
    const Identity *Self = Ids.find(&V);
    if (Old.Name != (V.hasName() ? hashOf(V.getName()) : 0) ||
        (!Old.Name && !Old.Series && !V.getType()->isVoidTy()))
      return false;
    if (Self && Self->Id == Old.Id)
      return true;
    Undo.emplace_back(&V, std::nullopt);
    if (Self)
      Undo.back().second = *Self;
    Ids.assign(V, Old);
    return true;
  };
  if (!State.Blocks.empty())
    for (auto [A, Old] :
         zip(cast<Function>(State.Global)->args(), State.Arguments))
      if (!Assign(A, Old))
        return false;
  for (auto [Index, B] : enumerate(State.Blocks)) {
    if (!mayDiffer(State, Index))
      continue;
    Reassigned.push_back(B.get());
    ArrayRef<ValueRecord> Old = formerBlock(State, Index).Values;
    if (!Assign(*B->Block, Old[0]))
      return false;
    for (auto [I, Record] : zip(*B->Block, Old.drop_front()))
      if (!Assign(I, Record))
        return false;
  }
  return true;
}

bool IdentityReuse::readsAsBefore(GlobalState &State) {
  auto ReadsAsBefore = [&](const Value &V) {
    const Identity *Self = Ids.find(&V);
    return Self && hashOf(Builder.textOf(V)) == Self->Text;
  };
  // A difference is likeliest in what was assigned, and then in dirty blocks.
  for (auto &[V, Former] : Undo)
    if (!isa<Argument>(V) && !ReadsAsBefore(*V))
      return false;
  for (bool IsDirty : {true, false})
    for (std::unique_ptr<BlockState> &B : State.Blocks)
      if (B->IsDirty == IsDirty &&
          !(ReadsAsBefore(*B->Block) && all_of(*B->Block, ReadsAsBefore)))
        return false;
  return true;
}

void IdentityReuse::endTrial(bool Keep) {
  if (Keep) {
    for (BlockState *B : Reassigned)
      B->IsDirty = true;
  } else {
    for (auto &[V, Former] : Undo)
      if (Former)
        Ids.restore(*V, *Former);
      else
        Ids.forget(V);
  }
  Undo.clear();
  Reassigned.clear();
}

void IdentityReuse::reuseValues(GlobalState &State) {
  if (!State.Blocks.empty() && hasSameShape(State))
    endTrial(assignByPosition(State) && !Undo.empty() && readsAsBefore(State));
}

bool IdentityReuse::pairNodes(ArrayRef<const MDNode *> Old,
                              ArrayRef<const MDNode *> New) {
  if (Old.size() != New.size())
    return false;
  for (auto [From, To] : zip(Old, New))
    if (From != To &&
        (Ids.NodeNumbers.contains(To) || !Ids.NodeNumbers.contains(From) ||
         From->getMetadataID() != To->getMetadataID() ||
         Pairs.insert({To, From}).first->second != From))
      return false;
  return true;
}

bool IdentityReuse::pairNodes(GlobalState &State) {
  std::vector<const MDNode *> Now;
  NodeCollector Header(Now);
  fields::global(*State.Global, Header);
  if (!pairNodes(State.HeaderNodes, Now))
    return false;
  for (auto [Index, B] : enumerate(State.Blocks)) {
    if (!mayDiffer(State, Index))
      continue;
    Now.clear();
    NodeCollector Fields(Now);
    for (const Instruction &I : *B->Block)
      fields::instruction(I, Fields);
    if (!pairNodes(formerBlock(State, Index).Nodes, Now))
      return false;
  }
  return true;
}

/// Follows the pairs inwards. No two new nodes may stand for the same old one.
bool IdentityReuse::pairOperands() {
  DenseSet<const MDNode *> Replaced;
  for (size_t Index = 0; Index < Pairs.size(); ++Index) {
    auto [New, Old] = *(Pairs.begin() + Index);
    SmallVector<const MDNode *> Was, Now;
    forEachOperandNode(*Old, [&](const MDNode &Node) { Was.push_back(&Node); });
    forEachOperandNode(*New, [&](const MDNode &Node) { Now.push_back(&Node); });
    if (!Replaced.insert(Old).second || !pairNodes(Was, Now))
      return false;
  }
  return true;
}

bool IdentityReuse::moduleReadsAsBefore(ArrayRef<GlobalState *> Dirty) {
  for (auto [New, Old] : Pairs)
    if (!Writer.isNodeDefinedAs(Ids.numberOf(*New), Printer.definition(*New)))
      return false;
  for (GlobalState *State : Dirty)
    if (!assignByPosition(*State))
      return false;
  for (GlobalState *State : Dirty)
    if (Printer.header(*State->Global) != State->Header ||
        !readsAsBefore(*State))
      return false;
  if (!Writer.isPreamble(Printer.preamble()))
    return false;
  // If an old node is still in use elsewhere, there are now two of it.
  DenseSet<const MDNode *> Live(from_range, printedNodes(M));
  return none_of(Pairs, [&](auto &Pair) { return Live.contains(Pair.second); });
}

void IdentityReuse::reuseMetadata(ArrayRef<GlobalState *> Dirty,
                                  ArrayRef<const MDNode *> NamedNodes) {
  Pairs.clear();
  if (!all_of(Dirty, [](GlobalState *State) { return hasSameShape(*State); }) ||
      !all_of(Dirty, [&](GlobalState *State) { return pairNodes(*State); }) ||
      !pairNodes(NamedNodes, namedNodes(M)) || Pairs.empty() || !pairOperands())
    return;
  for (auto [New, Old] : Pairs)
    Ids.NodeNumbers[New] = Ids.NodeNumbers.lookup(Old);
  bool IsSame = moduleReadsAsBefore(Dirty);
  endTrial(IsSame);
  for (auto [New, Old] : Pairs) {
    if (IsSame)
      Definitions.watch(*New, Ids.numberOf(*New));
    Ids.NodeNumbers.erase(IsSame ? Old : New);
  }
}

} // namespace px
