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

/// If so, its spelling is cleared, which has it labelled again.
static bool wasRenamed(const Value &V, Identities &Ids) {
  Identity *Self = Ids.find(&V);
  if (Self && Self->Name == (V.hasName() ? hashOf(V.getName()) : 0))
    return false;
  if (Self)
    Self->Spelling.clear();
  return true;
}

bool GlobalState::verifyFlags(uint32_t Now) {
  if (FlagsVerifiedAt != Now && hashFlags(*Global) != Flags)
    return false;
  FlagsVerifiedAt = Now;
  return true;
}

void GlobalState::markDirtyHeader(Identities &Ids, uint32_t Now) {
  if (uint64_t Own = hashFlags(*Global); std::exchange(Flags, Own) != Own) {
    IsHeaderDirty = true;
    touch(FlagsVerifiedAt);
  }
  FieldHash Rest;
  Rest.word(Ids.identify(*Global).Name);
  fields::contents(*Global, Rest);
  if (std::exchange(Contents, Rest.Sum) != Rest.Sum) {
    IsHeaderDirty = true;
    touch(HeaderVerifiedAt);
  }
  FlagsVerifiedAt = Now;
}

/// Makes Blocks list the function's blocks.
void GlobalState::readBlockList(Function &F, uint32_t Now) {
  BlockNumbers = F.getMaxBlockNumber();
  auto Next = F.begin();
  size_t Same = 0;
  for (;
       Same < Blocks.size() && Next != F.end() && Blocks[Same]->Block == &*Next;
       ++Same)
    Next = std::next(Blocks[Same]->Block->getIterator());
  if (Same == Blocks.size() && Next == F.end())
    return;

  if (!FormerOrder) {
    FormerOrder.emplace().reserve(Blocks.size());
    for (std::unique_ptr<BlockState> &B : Blocks)
      FormerOrder->push_back(B.get());
  }
  // An unnamed block has a label unless it is the first.
  if (!Same && !Blocks.empty())
    touch(*Blocks[0]);
  std::vector<std::unique_ptr<BlockState>> Old(
      std::make_move_iterator(Blocks.begin() + Same),
      std::make_move_iterator(Blocks.end()));
  Blocks.resize(Same);
  // By LLVM's number for each block that is still here: its index in Old.
  std::vector<int> Indexes(BlockNumbers, -1);
  for (auto [Index, B] : enumerate(Old))
    if (B->Block && B->Block->getParent() == &F)
      Indexes[B->Block->getNumber()] = Index;

  int LastUnverified = -1;
  for (BasicBlock &Block : make_range(Next, F.end())) {
    if (!Blocks.empty())
      Blocks.back()->Next = &Block;
    int Index = Indexes[Block.getNumber()];
    if (Index < 0) {
      BlockState &New = *Blocks.emplace_back(std::make_unique<BlockState>());
      New.Owner = this;
      New.Block = &Block;
      New.VerifiedAt = Now;
      touch(HeaderVerifiedAt);
      continue;
    }
    BlockState &B = *Blocks.emplace_back(std::move(Old[Index]));
    if (Block.isEntryBlock())
      touch(B);
    // A block that was verified before this step may have been moved by it.
    if (verifiedAt(B) + 1 < Now && std::exchange(LastUnverified, Index) > Index)
      touch(AllVerifiedAt);
  }
  touch(HeaderVerifiedAt);
  if (!Blocks.empty())
    Blocks.back()->Next = nullptr;
  for (std::unique_ptr<BlockState> &B : Old)
    if (B) {
      touch(*B);
      FormerBlocks.push_back(std::move(B));
    }
}

bool GlobalState::markDirtyParts(Identities &Ids, uint32_t Now) {
  markDirtyHeader(Ids, Now);
  bool IsDirty = false;
  if (auto *F = dyn_cast<Function>(Global)) {
    readBlockList(*F, Now);
    SmallVector<Value *, 32> Renamed;
    Names.update(*F, Renamed);
    BitVector HasNewName(Renamed.empty() ? 0 : BlockNumbers);
    for (Value *V : Renamed) {
      if (!wasRenamed(*V, Ids))
        continue;
      if (auto *I = dyn_cast<Instruction>(V)) {
        HasNewName.set(I->getParent()->getNumber());
      } else if (auto *Block = dyn_cast<BasicBlock>(V)) {
        HasNewName.set(Block->getNumber());
      } else {
        IsHeaderDirty = true;
        touch(AllVerifiedAt);
      }
    }
    for (auto [Index, B] : enumerate(Blocks)) {
      if (Index + 2 < Blocks.size())
        Blocks[Index + 2]->Watchpoints.prefetch();
      if (!B->IsDirty &&
          ((!Renamed.empty() && HasNewName[B->Block->getNumber()]) ||
           !B->Watchpoints.areIntact()))
        touch(*B);
      IsDirty |= B->IsDirty;
    }
  }
  HeaderVerifiedAt = AllVerifiedAt = Now;
  return IsDirty || IsHeaderDirty || FormerOrder;
}

bool GlobalState::markIfDirty(BlockState &B, Identities &Ids, uint32_t Now) {
  if (!B.Block || B.Block->getParent() != Global) {
    touch(B);
    return true;
  }
  bool HasNewName = wasRenamed(*B.Block, Ids);
  for (Instruction &I : *B.Block)
    HasNewName |= I.hasName() && wasRenamed(I, Ids);
  if (!B.IsDirty && (HasNewName || !B.Watchpoints.areIntact()))
    touch(B);
  B.VerifiedAt = Now;
  return B.IsDirty;
}

bool GlobalState::markDirtyPartsAmong(ArrayRef<BlockState *> Some,
                                      Identities &Ids, uint32_t Now) {
  auto &F = cast<Function>(*Global);
  markDirtyHeader(Ids, Now);
  auto HasMoved = [](const BlockState *B) {
    return B->IsDirty || B->Block->getNextNode() != B->Next;
  };
  // With a deletion anywhere, the function has been touched already.
  if (TouchedSince || F.getMaxBlockNumber() != BlockNumbers ||
      any_of(Some, HasMoved))
    readBlockList(F, Now);
  for (BlockState *B : Some)
    markIfDirty(*B, Ids, Now);
  HeaderVerifiedAt = Now;
  return TouchedSince.has_value();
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
