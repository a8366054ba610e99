#include "Memory.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/IR/ValueSymbolTable.h"

using namespace llvm;

namespace px {
namespace {

/// Hashes parts, and collects the globals among them.
template <typename Add> struct Collector : Hash {
  Add AddGlobal;

  void value(const Value *V) {
    address(V);
    if (auto *G = dyn_cast_or_null<GlobalValue>(V))
      AddGlobal(const_cast<GlobalValue *>(G));
  }
};
template <typename Add> Collector(Hash, Add) -> Collector<Add>;

void collectNamed(BlockMemory &B) {
  B.Named.clear();
  Collector Sink{Hash(), [&](GlobalValue *G) { B.Named.push_back(G); }};
  for (const Instruction &I : *B.Block) {
    for (const Value *Operand : I.operand_values())
      if (!isa_and_nonnull<Instruction>(Operand))
        parts::operand(Operand, Sink);
    if (I.DebugMarker)
      for (const DbgRecord &Record : I.getDbgRecordRange())
        parts::debugRecord(Record, Sink);
  }
  sort(B.Named);
  B.Named.erase(unique(B.Named), B.Named.end());
}

bool hasItsNames(const BlockMemory &B) {
  auto HasItsName = [](const Value &V, const Traits &Last) {
    return Last.Name == (V.hasName() ? hashOf(V.getName()) : 0);
  };
  return HasItsName(*B.Block, B.Values[0]) &&
         std::equal(B.Block->begin(), B.Block->end(), B.Values.begin() + 1,
                    HasItsName);
}

} // namespace

/// Makes Blocks list the function's blocks.
void Memory::follow(Function &F, const Identities &Ids) {
  if (!Ids.Bereaved.empty())
    for (std::unique_ptr<BlockMemory> &B : Blocks)
      if (!B->Values.empty() && Ids.Bereaved.contains(B->Values[0].Id)) {
        B->IsDue = true;
        // A new block may sit at a deleted one's address.
        const Identity *Self = Ids.find(B->Block);
        if (!Self || Self->Id != B->Values[0].Id)
          B->Block = nullptr;
      }

  auto Next = F.begin();
  size_t Same = 0;
  for (;
       Same < Blocks.size() && Next != F.end() && Blocks[Same]->Block == &*Next;
       ++Same)
    Next = std::next(Blocks[Same]->Block->getIterator());
  if (Same == Blocks.size() && Next == F.end())
    return;

  IsRearranged = true;
  DenseMap<BasicBlock *, std::unique_ptr<BlockMemory>> Others(Blocks.size() -
                                                              Same);
  // An unnamed block has a label unless it is the first.
  if (!Same && !Blocks.empty())
    Blocks[0]->IsDue = true;
  for (std::unique_ptr<BlockMemory> &B : drop_begin(Blocks, Same))
    Others[B->Block] = std::move(B);
  Blocks.resize(Same);
  for (BasicBlock &Block : make_range(Next, F.end())) {
    auto Entry = Others.find(&Block);
    Blocks.push_back(Entry == Others.end() ? std::make_unique<BlockMemory>()
                                           : std::move(Entry->second));
    Blocks.back()->Block = &Block;
    Blocks.back()->IsDue |= Block.isEntryBlock();
  }
}

bool Memory::glance(const Identities &Ids, Globals &Named) {
  auto &G = cast<GlobalValue>(*Global);
  Collector Own{Hash(), [&](GlobalValue *Other) { Named.insert(Other); }};
  parts::global(G, Own);
  bool IsDue = std::exchange(Line, Own.Sum) != Own.Sum;
  auto *F = dyn_cast<Function>(&G);
  if (!F)
    return IsDue;

  follow(*F, Ids);
  BlockNumbers = F->getMaxBlockNumber();
  ByNumber.clear();
  SmallVector<Value *, 32> Renamed;
  IsDue |= Names.update(*F, Renamed);
  BitVector HasNewName(Renamed.empty() ? 0 : F->getMaxBlockNumber());
  for (Value *V : Renamed)
    if (auto *I = dyn_cast<Instruction>(V))
      HasNewName.set(I->getParent()->getNumber());
    else if (auto *Block = dyn_cast<BasicBlock>(V))
      HasNewName.set(Block->getNumber());

  for (auto [Index, B] : enumerate(Blocks)) {
    if (Index + 2 < Blocks.size())
      Blocks[Index + 2]->Wires.prefetch();
    B->IsDue = B->IsDue ||
               (!Renamed.empty() && HasNewName[B->Block->getNumber()]) ||
               !B->Wires.areIntact();
    if (B->IsDue)
      collectNamed(*B);
    Named.insert_range(B->Named);
    IsDue |= B->IsDue;
  }
  return IsDue || IsRearranged;
}

bool Memory::isIntactIn(ArrayRef<BasicBlock *> Some, Globals &Named) {
  auto &F = cast<Function>(*Global);
  Hash Own;
  parts::global(F, Own);
  if (Own.Sum != Line || F.getMaxBlockNumber() != BlockNumbers ||
      F.getValueSymbolTable()->size() != Names.size())
    return false;
  if (ByNumber.empty()) {
    ByNumber.resize(BlockNumbers);
    for (const std::unique_ptr<BlockMemory> &B : Blocks)
      ByNumber[B->Block->getNumber()] = B.get();
  }
  return all_of(Some, [&](const BasicBlock *Block) {
    const BlockMemory *B = ByNumber[Block->getNumber()];
    if (!B || B->Block != Block || !B->Wires.areIntact() || !hasItsNames(*B))
      return false;
    Named.insert_range(B->Named);
    return true;
  });
}

void Memory::markAll() {
  for (std::unique_ptr<BlockMemory> &B : Blocks)
    B->IsDue = true;
}

} // namespace px
