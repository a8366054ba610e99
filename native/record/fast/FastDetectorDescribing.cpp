// The half of FastDetector that logs what a check has found. The half that
// chooses what to check is in FastDetector.cpp.
#include "record/fast/FastDetector.h"
#include "record/fast/PrintedFields.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Statepoint.h"

using namespace llvm;

namespace px {

/// Ends a check: finds new and deleted globals, gives identities to new values,
/// logs every queued global and the preamble, and commits.
void FastDetector::finishCheck() {
  checkActiveStrays();
  for (GlobalState *State : States.FunctionsWithDeletions.takeVector())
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
  // The summary is compared at every check, so the last step made this change.
  if (uint64_t Summary = preambleSummary();
      std::exchange(LastPreambleSummary, Summary) != Summary) {
    IsPreambleDirty = true;
    PreambleVerifiedAt = Attributor.now();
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
      markUsersStale(*G);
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

/// A sink for PrintedFields.h that collects the globals that the fields refer
/// to.
struct GlobalCollector : FieldHash {
  SmallVector<GlobalValue *, 16> Referenced;

  void value(const Value *V) {
    if (auto *G = dyn_cast_or_null<GlobalValue>(V))
      Referenced.push_back(const_cast<GlobalValue *>(G));
  }
};

} // namespace

/// Finds the globals that the dirty parts of State refer to, and creates states
/// for those that are new.
void FastDetector::scanReferences(GlobalState &State) {
  if (&State != PartlyChecked)
    check(State);
  if (!State.Global || State.IsMachineCode)
    return;
  if (State.IsHeaderDirty) {
    GlobalCollector Header;
    fields::contents(*State.Global, Header);
    for (GlobalValue *G : Header.Referenced)
      States.findOrCreate(*G);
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
    SmallVector<GlobalState *, 2> BlockGlobals;
    for (GlobalValue *G : Fields.Referenced)
      if (GlobalState *Other = States.findOrCreate(*G))
        BlockGlobals.push_back(Other);
    sort(BlockGlobals);
    BlockGlobals.erase(unique(BlockGlobals), BlockGlobals.end());
    if (BlockGlobals != B.Globals) {
      B.Globals = BlockGlobals;
      State.forgetReferencedGlobals();
      checkFlags(BlockGlobals);
    }
  }
}

/// Gives identities to the new values in a function's dirty parts, and marks
/// the users of new or renamed values as stale.
void FastDetector::identifyLocals(GlobalState &State) {
  auto *F = dyn_cast<Function>(State.Global);
  if (!F || !Ids.Followed.recordsBodyOf(*F))
    return;
  const Identity &Parent = *Ids.find(F);
  SmallVector<Value *, 64> Relabelled;
  auto Identify = [&](Value &V, uint32_t Block) -> Identity & {
    Identity *Ident = Ids.find(&V);
    // wasRenamed() has cleared the spelling of every renamed value.
    if (!Ident || Ident->Owner != Parent.Id ||
        bool(Ident->Name) != V.hasName() ||
        (Ident->Spelling.empty() && !V.getType()->isVoidTy()))
      Ident = &Ids.identify(V, Parent);
    if (Ident->IsRelabelled) {
      Ident->Fields = 0;
      Relabelled.push_back(&V);
    }
    Ident->Block = Block;
    return *Ident;
  };
  if (State.IsHeaderDirty)
    for (Argument &A : F->args())
      Identify(A, 0);
  for (std::unique_ptr<BlockState> &B : State.Blocks) {
    if (!B->IsDirty || std::exchange(B->IsIdentified, true))
      continue;
    Identity &Ident = Identify(*B->Block, 0);
    Ident.Block = Ident.Id;
    States.setId(*B, Ident.Id);
    State.HasBlockAddresses |= B->Block->hasAddressTaken();
    for (Instruction &I : *B->Block)
      Identify(I, Ident.Id);
  }
  // A new function is printed whole, so only the users of its block addresses,
  // which may be elsewhere, need marking.
  bool IsNew = State.Header.empty();
  for (Value *V : Relabelled)
    if (auto *Block = dyn_cast<BasicBlock>(V);
        !IsNew || (Block && Block->hasAddressTaken()))
      markUsersStale(*V);
}

/// Forces a block's label or an instruction to be printed again.
void FastDetector::markStale(const Value &V) {
  Identity *Ident = Ids.find(&V);
  BlockState *B = Ident && Ident->Fields ? States.blockOf(*Ident) : nullptr;
  if (!B)
    return;
  Ident->Fields = 0;
  GlobalState &State = *B->Owner;
  if (&State != PartlyChecked) {
    check(State);
  } else if (!B->IsDirty && State.markIfDirty(*B, Ids, Attributor.now())) {
    scanReferences(State);
    identifyLocals(State);
  }
  B->IsDirty = true;
  States.enqueue(State);
}

/// Forces all IR, and every node that holds a value, to be printed again.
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

/// Forces all text that names V to be printed again. That text is out of date,
/// although none of its fields has changed, when V has been renamed or is a new
/// value at the address of a deleted one.
void FastDetector::markUsersStale(Value &V) {
  for (User *U : V.users()) {
    if (auto *I = dyn_cast<Instruction>(U)) {
      markStale(*I);
      // The comment on a gc.relocate names operands of its statepoint.
      if (isa<GCStatepointInst>(I))
        for (const GCRelocateInst *Relocate :
             cast<GCStatepointInst>(I)->getGCRelocates())
          markStale(*Relocate);
    } else if (!isa<GlobalValue>(U)) {
      markUsersStale(*U);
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
    for (BasicBlock &OwnBlock : *F)
      if (OwnBlock.hasAddressTaken())
        if (BlockAddress *Address = BlockAddress::lookup(&OwnBlock))
          markUsersStale(*Address);
  }
  if (!V.isUsedByMetadata())
    return;
  if (isa<Constant>(V)) {
    // LLVM does not list the uses of a constant in metadata, so everything must
    // be printed again. That can be skipped for a global that was never logged,
    // since no logged text names it.
    const Identity *Ident = Ids.find(&V);
    if (!Ident || Ident->Logged)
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
    markUsersStale(*Wrapped);
}

/// Logs the changes to one global, and reports them to the Attribution.
void FastDetector::describe(GlobalState &State) {
  auto *F = dyn_cast<Function>(State.Global);
  bool HasChanged = State.IsMachineCode
                        ? Machine.hasCode(*F) && Machine.describe(*F)
                        : Builder.describe(State);
  States.dropFormerBlocks(State);
  if (auto Since = std::exchange(State.DiffersSince, {}); Since && HasChanged)
    Attributor.noteEdit(Subject::Global, C.Writer.find(State.Id)->Serial,
                        *Since);
}

/// Logs the preamble if it has changed, and watches the nodes that it refers
/// to.
void FastDetector::describePreamble() {
  NamedNodes = namedNodes(C.M);
  for (const MDNode *Node : NamedNodes)
    if (!isa<DIExpression>(Node))
      Definitions.registerNode(*Node);
  if (C.Writer.setPreamble(Printer.preamble()))
    Attributor.noteEdit(Subject::GlobalList, 0, PreambleVerifiedAt);
  PreambleVerifiedAt = Attributor.now();
}

} // namespace px
