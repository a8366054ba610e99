// The half of FastDetector that describes to the writer what a check found.
#include "record/fast/FastDetector.h"
#include "record/fast/PrintedFields.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Statepoint.h"

using namespace llvm;

namespace px {

void FastDetector::finishCheck() {
  checkSuspects();
  for (GlobalState *State : States.WithDeletions.takeVector())
    if (State != PartlyChecked)
      check(*State);
  std::vector<GlobalState *> &Queue = States.Queue;
  size_t Scanned = 0;
  auto ScanQueue = [&] {
    for (; Scanned < Queue.size(); ++Scanned)
      scanReferences(*Queue[Scanned]);
  };
  ScanQueue();
  if (States.hasListChanged()) {
    States.readListEnds();
    ScanQueue();
    States.removeDeparted();
  }
  // Whatever changes the outline is found at the step that did it.
  if (uint64_t Now = preambleOutline();
      std::exchange(PreambleOutline, Now) != Now) {
    IsPreambleDirty = true;
    PreambleVerifiedAt = Blame.now();
  }

  auto IsIR = [](GlobalState *State) {
    return State->Global && !State->IsMachineCode;
  };
  if (!Queue.empty() || IsPreambleDirty) {
    SmallVector<GlobalState *> Dirty(make_filter_range(Queue, IsIR));
    if (C.Writer.edits() == EditsBeforeCheck &&
        (!Dirty.empty() || IsPreambleDirty))
      Reuse.reuseMetadata(Dirty, NamedNodes);
    for (GlobalState *State : Dirty)
      Reuse.reuseValues(*State);
  }
  // A relabelled value makes its users dirty, which may add to the queue.
  for (size_t Index = 0; Index < Queue.size(); ++Index) {
    ScanQueue();
    if (IsIR(Queue[Index]))
      identifyLocals(*Queue[Index]);
    if (GlobalValue *G = Queue[Index]->Global; G && Ids.find(G)->IsRelabelled)
      markUsers(*G);
  }
  States.removeDeparted();
  // Definitions of nodes come first, as machine code may refer to them.
  for (GlobalState *State : Queue)
    if (IsIR(State))
      describe(*State);
  if (std::exchange(IsPreambleDirty, false))
    describePreamble();
  Definitions.flush();
  for (GlobalState *State : Queue) {
    if (State->Global && State->IsMachineCode)
      describe(*State);
    State->IsQueued = false;
  }
  Queue.clear();
  IsEverythingStale = false;
  C.Writer.commit();
}

namespace {

/// A sink for PrintedFields.h that lists the globals among the fields.
struct GlobalCollector : FieldHash {
  SmallVector<GlobalValue *, 16> Found;

  void value(const Value *V) {
    if (auto *G = dyn_cast_or_null<GlobalValue>(V))
      Found.push_back(const_cast<GlobalValue *>(G));
  }
};

} // namespace

/// Finds the globals that the dirty parts refer to, some of which may be new.
void FastDetector::scanReferences(GlobalState &State) {
  if (&State != PartlyChecked)
    check(State);
  if (!State.Global || State.IsMachineCode)
    return;
  if (State.IsHeaderDirty) {
    GlobalCollector Header;
    fields::contents(*State.Global, Header);
    for (GlobalValue *G : Header.Found)
      States.findOrAdopt(*G);
  }
  for (size_t Index = 0; Index < State.Blocks.size(); ++Index) {
    BlockState &B = *State.Blocks[Index];
    if (!B.IsDirty || std::exchange(B.IsScanned, true))
      continue;
    GlobalCollector Fields;
    for (const Instruction &I : *B.Block) {
      for (const Value *Operand : I.operand_values())
        if (!isa_and_nonnull<Instruction>(Operand))
          fields::operand(Operand, Fields);
      if (I.DebugMarker)
        for (const DbgRecord &Record : I.getDbgRecordRange())
          fields::debugRecord(Record, Fields);
    }
    SmallVector<GlobalState *, 2> Now;
    for (GlobalValue *G : Fields.Found)
      if (GlobalState *Other = States.findOrAdopt(*G))
        Now.push_back(Other);
    sort(Now);
    Now.erase(unique(Now), Now.end());
    if (Now != B.Globals) {
      B.Globals = Now;
      State.forgetReferencedGlobals();
      checkFlags(Now);
    }
  }
}

void FastDetector::identifyLocals(GlobalState &State) {
  auto *F = dyn_cast<Function>(State.Global);
  if (!F || F->empty())
    return;
  const Identity &Parent = *Ids.find(F);
  SmallVector<Value *, 64> Relabelled;
  auto Identify = [&](Value &V, uint32_t Block) -> Identity & {
    Identity *Self = Ids.find(&V);
    // Whatever has been renamed has had its spelling cleared.
    if (!Self || Self->Owner != Parent.Id || bool(Self->Name) != V.hasName() ||
        (Self->Spelling.empty() && !V.getType()->isVoidTy()))
      Self = &Ids.identify(V, Parent);
    if (Self->IsRelabelled) {
      Self->Fields = 0;
      Relabelled.push_back(&V);
    }
    Self->Block = Block;
    return *Self;
  };
  if (State.IsHeaderDirty)
    for (Argument &A : F->args())
      Identify(A, 0);
  for (std::unique_ptr<BlockState> &B : State.Blocks) {
    if (!B->IsDirty || std::exchange(B->IsIdentified, true))
      continue;
    Identity &Self = Identify(*B->Block, 0);
    States.setId(*B, Self.Block = Self.Id);
    State.HasBlockAddresses |= B->Block->hasAddressTaken();
    for (Instruction &I : *B->Block)
      Identify(I, Self.Id);
  }
  // A new function is printed whole, so only the users of its block addresses,
  // which may be elsewhere, need marking.
  bool IsNew = State.Header.empty();
  for (Value *V : Relabelled)
    if (auto *Block = dyn_cast<BasicBlock>(V);
        !IsNew || (Block && Block->hasAddressTaken()))
      markUsers(*V);
}

/// Has a block's label or an instruction printed again.
void FastDetector::markStale(const Value &V) {
  Identity *Self = Ids.find(&V);
  BlockState *B = Self && Self->Fields ? States.blockOf(*Self) : nullptr;
  if (!B)
    return;
  Self->Fields = 0;
  GlobalState &State = *B->Owner;
  if (&State != PartlyChecked) {
    check(State);
  } else if (!B->IsDirty && State.markIfDirty(*B, Ids, Blame.now())) {
    scanReferences(State);
    identifyLocals(State);
  }
  B->IsDirty = true;
  States.enqueue(State);
}

void FastDetector::markEverythingStale() {
  if (std::exchange(IsEverythingStale, true))
    return;
  Definitions.reprintNodesWithValues();
  for (GlobalValue &G : globalsInOrder(C.M)) {
    GlobalState *State = States.find(&G);
    if (!State || State->IsMachineCode)
      continue;
    State->IsHeaderDirty = true;
    States.enqueue(*State);
    if (auto *F = dyn_cast<Function>(&G))
      forEachLocal(*F, [&](Value &V) { markStale(V); });
  }
}

/// Text that names a value is out of date when the value is renamed, or is new
/// at the address of one that was deleted, though no field has changed.
void FastDetector::markUsers(Value &V) {
  for (User *U : V.users()) {
    if (auto *I = dyn_cast<Instruction>(U)) {
      markStale(*I);
      // The comment on a gc.relocate names operands of its statepoint.
      if (isa<GCStatepointInst>(I))
        for (const GCRelocateInst *Each :
             cast<GCStatepointInst>(I)->getGCRelocates())
          markStale(*Each);
    } else if (!isa<GlobalValue>(U)) {
      markUsers(*U);
    } else if (GlobalState *State = States.find(U)) {
      State->IsHeaderDirty = true;
      States.enqueue(*State);
    }
  }
  if (auto *Block = dyn_cast<BasicBlock>(&V)) {
    // Its successors name it in their labels and their phis.
    for (BasicBlock *Successor : successors(Block)) {
      markStale(*Successor);
      for (PHINode &Phi : Successor->phis())
        markStale(Phi);
    }
  } else if (auto *F = dyn_cast<Function>(&V)) {
    for (BasicBlock &Own : *F)
      if (Own.hasAddressTaken())
        if (BlockAddress *Address = BlockAddress::lookup(&Own))
          markUsers(*Address);
  }
  if (!V.isUsedByMetadata())
    return;
  if (isa<Constant>(V)) {
    // LLVM does not list the uses of a constant in metadata. Only a global that
    // the log has already can have been named there before.
    const Identity *Self = Ids.find(&V);
    if (!Self || Self->Logged)
      markEverythingStale();
    return;
  }
  SmallVector<DbgVariableRecord *> Records;
  findDbgUsers(&V, Records);
  for (DbgVariableRecord *Record : Records)
    if (Record->getMarker() && Record->getInstruction())
      markStale(*Record->getInstruction());
  if (auto *Wrapped = MetadataAsValue::getIfExists(
          V.getContext(), ValueAsMetadata::getIfExists(&V)))
    markUsers(*Wrapped);
}

void FastDetector::describe(GlobalState &State) {
  auto *F = dyn_cast<Function>(State.Global);
  bool HasChanged = State.IsMachineCode
                        ? Machine.hasCode(*F) && Machine.describe(*F)
                        : Builder.describe(State);
  States.dropFormerBlocks(State);
  if (auto Since = std::exchange(State.TouchedSince, {}); Since && HasChanged)
    Blame.noteEdit(Subject::Global, C.Writer.find(State.Id)->Serial, *Since);
}

void FastDetector::describePreamble() {
  NamedNodes = namedNodes(C.M);
  for (const MDNode *Node : NamedNodes)
    if (!isa<DIExpression>(Node))
      Definitions.meet(*Node);
  if (C.Writer.setPreamble(Printer.preamble()))
    Blame.noteEdit(Subject::GlobalList, 0, PreambleVerifiedAt);
  PreambleVerifiedAt = Blame.now();
}

} // namespace px
