#include "record/fast/GlobalState.h"
#include "record/fast/PrintedFields.h"

#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace px {

static uint64_t hashFlags(const GlobalValue &G) {
  FieldHash H;
  fields::flags(G, H);
  return H.Sum;
}

/// Returns whether V is new or its name differs from the logged one. If it was
/// renamed, this clears its spelling, so that it is identified again.
static bool wasRenamed(const Value &V, Identities &Ids) {
  Identity *Ident = Ids.find(&V);
  if (Ident && Ident->Name == (V.hasName() ? hashOf(V.getName()) : 0))
    return false;
  if (Ident)
    Ident->Spelling.clear();
  return true;
}

bool GlobalState::verifyFlags(uint32_t Now) {
  if (FlagsVerifiedAt != Now && hashFlags(*Global) != FlagsHash)
    return false;
  FlagsVerifiedAt = Now;
  return true;
}

/// Marks the header as dirty if its flags, name or contents have changed.
void GlobalState::markDirtyHeader(Identities &Ids, uint32_t Now) {
  if (uint64_t NewFlags = hashFlags(*Global);
      std::exchange(FlagsHash, NewFlags) != NewFlags) {
    IsHeaderDirty = true;
    noteDifference(FlagsVerifiedAt);
  }
  FieldHash NewContents;
  NewContents.word(Ids.identify(*Global).Name);
  fields::contents(*Global, NewContents);
  if (std::exchange(ContentsHash, NewContents.Sum) != NewContents.Sum) {
    IsHeaderDirty = true;
    noteDifference(HeaderVerifiedAt);
  }
  FlagsVerifiedAt = Now;
}

/// Updates Blocks to match the function's current list of blocks, keeping the
/// states of those that remain.
void GlobalState::readBlockList(Function &F, const Identities &Ids,
                                uint32_t Now) {
  BlockNumberLimit = F.getMaxBlockNumber();
  // A function that is not followed counts as having no blocks.
  auto Next = Ids.Followed.includes(F) ? F.begin() : F.end();
  size_t CommonPrefix = 0;
  for (; CommonPrefix < Blocks.size() && Next != F.end() &&
         Blocks[CommonPrefix]->Block == &*Next;
       ++CommonPrefix)
    Next = std::next(Blocks[CommonPrefix]->Block->getIterator());
  if (CommonPrefix == Blocks.size() && Next == F.end())
    return;

  if (!FormerOrder) {
    FormerOrder.emplace().reserve(Blocks.size());
    for (std::unique_ptr<BlockState> &B : Blocks)
      FormerOrder->push_back(B.get());
  }
  // An unnamed block has a label unless it is the first.
  if (!CommonPrefix && !Blocks.empty())
    noteDifference(*Blocks[0]);
  std::vector<std::unique_ptr<BlockState>> OldTail(
      std::make_move_iterator(Blocks.begin() + CommonPrefix),
      std::make_move_iterator(Blocks.end()));
  Blocks.resize(CommonPrefix);
  // Maps LLVM's number of each surviving block to its index in OldTail.
  std::vector<int> OldIndexByNumber(BlockNumberLimit, -1);
  for (auto [Index, B] : enumerate(OldTail))
    if (B->Block && B->Block->getParent() == &F)
      OldIndexByNumber[B->Block->getNumber()] = Index;

  int LastUnverified = -1;
  for (BasicBlock &Block : make_range(Next, F.end())) {
    if (!Blocks.empty())
      Blocks.back()->Next = &Block;
    int Index = OldIndexByNumber[Block.getNumber()];
    if (Index < 0) {
      BlockState &New = *Blocks.emplace_back(std::make_unique<BlockState>());
      New.Owner = this;
      New.Block = &Block;
      New.VerifiedAt = Now;
      noteDifference(HeaderVerifiedAt);
      continue;
    }
    BlockState &B = *Blocks.emplace_back(std::move(OldTail[Index]));
    if (Block.isEntryBlock())
      noteDifference(B);
    // A block that was verified before this step may have been moved by it.
    if (verifiedAt(B) + 1 < Now && std::exchange(LastUnverified, Index) > Index)
      noteDifference(AllVerifiedAt);
  }
  noteDifference(HeaderVerifiedAt);
  if (!Blocks.empty())
    Blocks.back()->Next = nullptr;
  for (std::unique_ptr<BlockState> &B : OldTail)
    if (B) {
      noteDifference(*B);
      FormerBlocks.push_back(std::move(B));
    }
}

bool GlobalState::markDirtyParts(Identities &Ids, uint32_t Now) {
  markDirtyHeader(Ids, Now);
  bool IsDirty = false;
  if (auto *F = dyn_cast<Function>(Global)) {
    readBlockList(*F, Ids, Now);
    SmallVector<Value *, 32> Renamed;
    if (Ids.Followed.includes(*F))
      Names.update(*F, Renamed);
    BitVector HasNewName(Renamed.empty() ? 0 : BlockNumberLimit);
    for (Value *V : Renamed) {
      if (!wasRenamed(*V, Ids))
        continue;
      if (auto *I = dyn_cast<Instruction>(V)) {
        HasNewName.set(I->getParent()->getNumber());
      } else if (auto *Block = dyn_cast<BasicBlock>(V)) {
        HasNewName.set(Block->getNumber());
      } else {
        IsHeaderDirty = true;
        noteDifference(AllVerifiedAt);
      }
    }
    for (auto [Index, B] : enumerate(Blocks)) {
      if (Index + 2 < Blocks.size())
        Blocks[Index + 2]->Watchpoints.prefetch();
      if (!B->IsDirty &&
          ((!Renamed.empty() && HasNewName[B->Block->getNumber()]) ||
           !B->Watchpoints.areIntact()))
        noteDifference(*B);
      IsDirty |= B->IsDirty;
    }
  }
  HeaderVerifiedAt = AllVerifiedAt = Now;
  return IsDirty || IsHeaderDirty || FormerOrder;
}

bool GlobalState::markIfDirty(BlockState &B, Identities &Ids, uint32_t Now) {
  if (!B.Block || B.Block->getParent() != Global) {
    noteDifference(B);
    return true;
  }
  bool HasNewName = wasRenamed(*B.Block, Ids);
  for (Instruction &I : *B.Block)
    HasNewName |= I.hasName() && wasRenamed(I, Ids);
  if (!B.IsDirty && (HasNewName || !B.Watchpoints.areIntact()))
    noteDifference(B);
  B.VerifiedAt = Now;
  return B.IsDirty;
}

bool GlobalState::markDirtyPartsAmong(ArrayRef<BlockState *> Candidates,
                                      Identities &Ids, uint32_t Now) {
  auto &F = cast<Function>(*Global);
  markDirtyHeader(Ids, Now);
  auto HasMoved = [](const BlockState *B) {
    return B->IsDirty || B->Block->getNextNode() != B->Next;
  };
  // If any value of the function was deleted, DiffersSince is set already.
  if (DiffersSince || F.getMaxBlockNumber() != BlockNumberLimit ||
      any_of(Candidates, HasMoved))
    readBlockList(F, Ids, Now);
  for (BlockState *B : Candidates)
    markIfDirty(*B, Ids, Now);
  HeaderVerifiedAt = Now;
  return DiffersSince.has_value();
}

ArrayRef<GlobalState *> GlobalState::referencedGlobals() {
  if (!Referenced) {
    Referenced.emplace();
    for (std::unique_ptr<BlockState> &B : Blocks)
      append_range(*Referenced, B->Globals);
    sort(*Referenced);
    Referenced->erase(unique(*Referenced), Referenced->end());
  }
  return *Referenced;
}

} // namespace px
