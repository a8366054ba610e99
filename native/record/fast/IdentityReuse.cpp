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

/// Returns the block that was at Index when the function was last logged.
static BlockState &formerBlock(GlobalState &State, size_t Index) {
  return State.FormerOrder ? *(*State.FormerOrder)[Index]
                           : *State.Blocks[Index];
}

/// Returns whether the block at Index is dirty, or is not the one that was
/// there before.
static bool mayDiffer(GlobalState &State, size_t Index) {
  BlockState &B = *State.Blocks[Index];
  return B.IsDirty || &B != &formerBlock(State, Index);
}

/// Returns whether a global has the same numbers of arguments, of blocks and of
/// instructions in each block as when it was last logged.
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

/// Gives each value the record of the one that was at its position. Returns
/// false if some value cannot print as the old one did, because their names
/// differ or the old one had no number.
bool IdentityReuse::assignByPosition(GlobalState &State) {
  auto Assign = [&](const Value &V, const ValueRecord &Old) {
    const Identity *Ident = Ids.find(&V);
    if (Old.Name != (V.hasName() ? hashOf(V.getName()) : 0) ||
        (!Old.Name && !Old.Series && !V.getType()->isVoidTy()))
      return false;
    if (Ident && Ident->Id == Old.Id)
      return true;
    UndoLog.emplace_back(&V, std::nullopt);
    if (Ident)
      UndoLog.back().second = *Ident;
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
    ReassignedBlocks.push_back(B.get());
    ArrayRef<ValueRecord> Old = formerBlock(State, Index).Values;
    if (!Assign(*B->Block, Old[0]))
      return false;
    for (auto [I, Record] : zip(*B->Block, Old.drop_front()))
      if (!Assign(I, Record))
        return false;
  }
  return true;
}

/// Returns whether every label and instruction of a function prints as the log
/// has it.
bool IdentityReuse::printsAsBefore(GlobalState &State) {
  auto PrintsAsBefore = [&](const Value &V) {
    const Identity *Ident = Ids.find(&V);
    return Ident && hashOf(Builder.textOf(V)) == Ident->Text;
  };
  // A difference is likeliest in what was assigned, and then in dirty blocks.
  for (auto &[V, Former] : UndoLog)
    if (!isa<Argument>(V) && !PrintsAsBefore(*V))
      return false;
  for (bool IsDirty : {true, false})
    for (std::unique_ptr<BlockState> &B : State.Blocks)
      if (B->IsDirty == IsDirty &&
          !(PrintsAsBefore(*B->Block) && all_of(*B->Block, PrintsAsBefore)))
        return false;
  return true;
}

/// Ends a trial, and either keeps or undoes the identities that it assigned.
void IdentityReuse::endTrial(bool Keep) {
  if (Keep) {
    for (BlockState *B : ReassignedBlocks)
      B->IsDirty = true;
  } else {
    for (auto &[V, Former] : UndoLog)
      if (Former)
        Ids.restore(*V, *Former);
      else
        Ids.forget(V);
  }
  UndoLog.clear();
  ReassignedBlocks.clear();
}

void IdentityReuse::reuseValues(GlobalState &State) {
  if (!State.Blocks.empty() && hasSameShape(State))
    endTrial(assignByPosition(State) && !UndoLog.empty() &&
             printsAsBefore(State));
}

/// Adds to OldNodeOf the nodes that differ between two lists, by position.
/// Returns false if the lists cannot be paired one to one, with each such node
/// new and of the same kind as the old.
bool IdentityReuse::pairNodes(ArrayRef<const MDNode *> Old,
                              ArrayRef<const MDNode *> New) {
  if (Old.size() != New.size())
    return false;
  for (auto [OldNode, NewNode] : zip(Old, New))
    if (OldNode != NewNode &&
        (Ids.NodeNumbers.contains(NewNode) ||
         !Ids.NodeNumbers.contains(OldNode) ||
         OldNode->getMetadataID() != NewNode->getMetadataID() ||
         OldNodeOf.insert({NewNode, OldNode}).first->second != OldNode))
      return false;
  return true;
}

/// Pairs the nodes that a global refers to now with those that it referred to
/// before. Returns false if they cannot be paired.
bool IdentityReuse::pairNodes(GlobalState &State) {
  std::vector<const MDNode *> NewNodes;
  NodeCollector Header(NewNodes);
  fields::global(*State.Global, Header);
  if (!pairNodes(State.HeaderNodes, NewNodes))
    return false;
  for (auto [Index, B] : enumerate(State.Blocks)) {
    if (!mayDiffer(State, Index))
      continue;
    NewNodes.clear();
    NodeCollector Fields(NewNodes);
    for (const Instruction &I : *B->Block)
      fields::instruction(I, Fields);
    if (!pairNodes(formerBlock(State, Index).Nodes, NewNodes))
      return false;
  }
  return true;
}

/// Pairs the operands of all paired nodes, transitively. Returns false if that
/// fails, or if two new nodes would replace the same old one.
bool IdentityReuse::pairOperands() {
  DenseSet<const MDNode *> Replaced;
  for (size_t Index = 0; Index < OldNodeOf.size(); ++Index) {
    auto [New, Old] = *(OldNodeOf.begin() + Index);
    SmallVector<const MDNode *> OldNodes, NewNodes;
    forEachOperandNode(*Old,
                       [&](const MDNode &Node) { OldNodes.push_back(&Node); });
    forEachOperandNode(*New,
                       [&](const MDNode &Node) { NewNodes.push_back(&Node); });
    if (!Replaced.insert(Old).second || !pairNodes(OldNodes, NewNodes))
      return false;
  }
  return true;
}

/// Returns whether the paired nodes, the dirty globals and the preamble all
/// print as the log has them. This assigns identities, so endTrial() must
/// follow.
bool IdentityReuse::modulePrintsAsBefore(ArrayRef<GlobalState *> Dirty) {
  for (auto [New, Old] : OldNodeOf)
    if (!Writer.isNodeDefinedAs(Ids.numberOf(*New), Printer.definition(*New)))
      return false;
  for (GlobalState *State : Dirty)
    if (!assignByPosition(*State))
      return false;
  for (GlobalState *State : Dirty)
    if (Printer.header(*State->Global) != State->Header ||
        !printsAsBefore(*State))
      return false;
  if (!Writer.isPreamble(Printer.preamble()))
    return false;
  // If an old node is still in use elsewhere, it was duplicated, not replaced.
  DenseSet<const MDNode *> Live(from_range, printedNodes(M));
  return none_of(OldNodeOf,
                 [&](auto &Pair) { return Live.contains(Pair.second); });
}

void IdentityReuse::reuseMetadata(ArrayRef<GlobalState *> Dirty,
                                  ArrayRef<const MDNode *> NamedNodes) {
  OldNodeOf.clear();
  if (!all_of(Dirty, [](GlobalState *State) { return hasSameShape(*State); }) ||
      !all_of(Dirty, [&](GlobalState *State) { return pairNodes(*State); }) ||
      !pairNodes(NamedNodes, namedNodes(M)) || OldNodeOf.empty() ||
      !pairOperands())
    return;
  for (auto [New, Old] : OldNodeOf)
    Ids.NodeNumbers[New] = Ids.NodeNumbers.lookup(Old);
  bool IsSame = modulePrintsAsBefore(Dirty);
  endTrial(IsSame);
  for (auto [New, Old] : OldNodeOf) {
    if (IsSame)
      Definitions.watch(*New, Ids.numberOf(*New));
    Ids.NodeNumbers.erase(IsSame ? Old : New);
  }
}

} // namespace px
