// The half of FastDetector that chooses what to check. The half that logs the
// results is in FastDetectorDescribing.cpp.
#include "record/fast/FastDetector.h"
#include "record/fast/Surroundings.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace px {

/// A module of up to this many instructions is checked whole before and after
/// each pass of a plugin. That also finds an edit that a later step undoes.
static constexpr uint32_t MaxInstructionsForPlugins = 20000;

/// Checking a whole function after each pass on each of its loops takes time
/// quadratic in its size. Checking only the blocks near the loop is cheaper,
/// but the run must be repeated if the pass edited others. So the cheaper check
/// begins once checking the function has cost as much as this many checks of
/// the whole module, which is about a tenth of a run.
static constexpr uint64_t MaxModuleChecksForLoops = 400;

/// A module pass such as coro-cleanup runs other passes between its own edits.
/// The whole module is checked before and after the first this many of those
/// nested steps, which also costs about a tenth of a run.
static constexpr uint32_t MaxStepsInModulePasses = 200;

/// A value handle on a dead function. If metadata refers to the function, this
/// has the detector verify the module just before LLVM erases it.
struct FastDetector::ErasureHandle final : CallbackVH {
  FastDetector &Detector;

  ErasureHandle(Value *F, FastDetector &Detector)
      : CallbackVH(F), Detector(Detector) {}
  void deleted() override {
    if (getValPtr()->isUsedByMetadata())
      Detector.verifyBeforeErasure();
    setValPtr(nullptr);
  }
};

FastDetector::~FastDetector() = default;

FastDetector::FastDetector(const Context &C)
    : C(C), Ids(C.Writer.Ids), Attributor(C.Writer.Out, C.R.Strays),
      States(C, Attributor), Printer(C.M, Ids),
      Definitions(C.M, C.Writer, Printer, Attributor),
      Builder(C.Writer, Printer, Definitions),
      Reuse(C.M, C.Writer, Printer, Definitions, Builder),
      Machine(C.M, C.MMI, C.Writer, &MachineHashes) {}

void FastDetector::checkModule(uint32_t Clock) {
  startCheck(Clock, /*PassJustRan=*/false);
  MustRecheck = true;
  checkEverything(/*IsThorough=*/true);
  finishCheck();
}

/// Chooses what to check before and after a step, besides the step's functions.
FastDetector::CheckedRegion FastDetector::regionToCheck(const Step &S) {
  CheckedRegion Region;
  Region.IsModule =
      S.Functions.empty() ||
      (S.IsFromPlugin && C.Writer.instructions() <= MaxInstructionsForPlugins);
  if (!RunningRegions.empty() && RunningRegions.back().IsModule)
    Region.IsModule |= ++StepsInModulePasses <= MaxStepsInModulePasses;
  if (Region.IsModule || !S.Runs)
    return Region;
  for (Function *F : functionsAround(S))
    if (GlobalState *State = States.find(F))
      Region.Globals.push_back(State);
  for (Value *F : S.Functions)
    if (GlobalState *FunctionState = States.find(F);
        FunctionState && FunctionState->HasBlockAddresses)
      for (GlobalValue *G : usersOfBlockAddresses(*cast<Function>(F)))
        if (GlobalState *State = States.find(G);
            State && State != FunctionState)
          Region.Globals.push_back(State);
  GlobalState *FunctionState = S.Loop ? States.find(S.Functions[0]) : nullptr;
  if (!FunctionState)
    return Region;
  FunctionState->InstructionsCheckedForLoops +=
      C.Writer.find(FunctionState->Id)->Sum.Instructions;
  if (FunctionState->InstructionsCheckedForLoops <
      MaxModuleChecksForLoops * C.Writer.instructions())
    return Region;
  for (const BasicBlock *Block : blocksAround(S)) {
    const Identity *Ident = Ids.find(Block);
    BlockState *B = Ident ? States.blockOf(*Ident) : nullptr;
    if (!B || B->Owner != FunctionState) {
      Region.Blocks.clear();
      break;
    }
    Region.Blocks.push_back(B);
  }
  return Region;
}

void FastDetector::beforeStep(const Step &S, uint32_t Clock) {
  startCheck(Clock, /*PassJustRan=*/!RunningRegions.empty());
  // The back end's passes are initialised before its first step, and the CGSCC
  // adaptor erases functions after its last.
  MustRecheck = !std::exchange(HasSeenStep, true) || States.hasListChanged() ||
                !States.FunctionsWithDeletions.empty() ||
                !Attributor.activeStrays().empty();
  if (std::exchange(HasErased, false))
    checkEverything(/*IsThorough=*/false);
  CheckedRegion Region = regionToCheck(S);
  checkStep(S, Region);
  finishCheck();
  // If that check found edits, it may have freed some of the blocks' states.
  if (!Region.Blocks.empty() && C.Writer.edits() != EditsBeforeCheck)
    Region.Blocks.clear();
  if (S.Runs)
    RunningRegions.push_back(std::move(Region));
}

void FastDetector::afterStep(const Step &S, uint32_t Clock) {
  startCheck(Clock, /*PassJustRan=*/true);
  checkStep(S, RunningRegions.back());
  RunningRegions.pop_back();
  finishCheck();
}

void FastDetector::duringStep(const Step &S,
                              ArrayRef<const BasicBlock *> Blocks,
                              uint32_t Clock) {
  startCheck(Clock, /*PassJustRan=*/true);
  CheckedRegion Region;
  const GlobalState *Function = States.find(S.Functions[0]);
  // A block that has no state yet is new, and the check finds all of those.
  for (const BasicBlock *Block : Blocks)
    if (const Identity *Ident = Ids.find(Block))
      if (BlockState *B = States.blockOf(*Ident); B && B->Owner == Function)
        Region.Blocks.push_back(B);
  checkStep(S, Region);
  finishCheck();
}

/// Resets the per-check state, and marks as deleted the functions that a CGSCC
/// pass has left dead since the last check.
void FastDetector::startCheck(uint32_t Clock, bool PassJustRan) {
  Attributor.startCheck(Clock, PassJustRan);
  ++CheckNumber;
  EditsBeforeCheck = C.Writer.edits();
  MustRecheck = false;
  PartlyChecked = nullptr;
  for (Value *F : C.Dead.takeRecent())
    if (GlobalState *State = States.find(F)) {
      States.markDeleted(*State);
      ErasureHandles.push_back(std::make_unique<ErasureHandle>(F, *this));
    }
}

/// Checks all globals and metadata just before the first dead function is
/// erased. The CGSCC adaptor erases them between steps, which nulls the
/// metadata operands that refer to them. Checking before and after shows that
/// no step made those edits.
void FastDetector::verifyBeforeErasure() {
  if (std::exchange(HasErased, true))
    return;
  ++CheckNumber;
  for (GlobalValue &G : globalsInOrder(C.M))
    if (GlobalState *State = States.find(&G))
      check(*State);
  Definitions.checkAllNodes(/*WithLocations=*/false);
}

/// Checks a step's functions, the flags of the globals that they refer to, and
/// Region.
void FastDetector::checkStep(const Step &S, const CheckedRegion &Region) {
  if (Region.IsModule)
    return checkEverything(S.IsFromPlugin);
  for (Value *F : S.Functions)
    if (GlobalState *State = States.find(F);
        State && !C.Dead.isPresent(*State->Global, C.M))
      States.markDeleted(*State);
  for (Value *F : S.Functions) {
    GlobalState *State = F ? States.findOrCreate(*cast<Function>(F)) : nullptr;
    if (!State)
      continue;
    if (Region.Blocks.empty() || MustRecheck) {
      bool IsAlreadyVerified = State->AllVerifiedAt == Attributor.now() &&
                               !MustRecheck &&
                               State->ReferencesVerifiedAt == Attributor.now();
      check(*State);
      if (!IsAlreadyVerified)
        checkFlags(State->referencedGlobals());
      State->ReferencesVerifiedAt = Attributor.now();
    } else {
      PartlyChecked = State;
      if (State->markDirtyPartsAmong(Region.Blocks, Ids, Attributor.now()))
        States.enqueue(*State);
      for (BlockState *B : Region.Blocks)
        checkFlags(B->Globals);
    }
    // coro-split edits the function's DISubprogram in place.
    if (S.Level == Scope::CGSCC)
      Definitions.checkNode(cast<Function>(F)->getSubprogram());
  }
  for (GlobalState *State : Region.Globals)
    check(*State);
}

/// Checks every global, type and metadata node, and the preamble. Unless
/// IsThorough is set, this skips uniqued DILocations, which only a plugin would
/// edit.
void FastDetector::checkEverything(bool IsThorough) {
  if (ModuleVerifiedAt == Attributor.now() && !MustRecheck) {
    if (IsThorough)
      Definitions.checkAllNodes(/*WithLocations=*/true);
    return;
  }
  ModuleVerifiedAt = Attributor.now();
  PartlyChecked = nullptr;
  States.readList();
  for (GlobalValue &G : globalsInOrder(C.M))
    if (GlobalState *State = States.find(&G))
      check(*State);
  checkTypes();
  Definitions.checkAllNodes(/*WithLocations=*/IsThorough);
  IsPreambleDirty = true;
}

/// Checks all of one global, and queues it to be logged if it may have changed.
void FastDetector::check(GlobalState &State) {
  if (!State.Global || State.LastCheckNumber == CheckNumber ||
      (State.AllVerifiedAt == Attributor.now() && !MustRecheck &&
       !State.IsQueued))
    return;
  State.LastCheckNumber = CheckNumber;
  if (!C.Dead.isPresent(*State.Global, C.M))
    return States.markDeleted(State);
  if (!State.IsMachineCode && Machine.isMachineCode(*State.Global)) {
    State.IsMachineCode = true;
    States.dropAllBlocks(State);
  }
  if (State.IsMachineCode) {
    State.noteDifference(std::exchange(State.AllVerifiedAt, Attributor.now()));
    States.enqueue(State);
  } else if (State.markDirtyParts(Ids, Attributor.now())) {
    States.enqueue(State);
  }
}

/// Compares the flags of each of these globals with the log, and checks the
/// whole of any whose flags differ.
void FastDetector::checkFlags(ArrayRef<GlobalState *> Referenced) {
  // Collect them first: checking a global may invalidate Referenced, if that is
  // the global's own list.
  SmallVector<GlobalState *> Edited;
  for (GlobalState *State : Referenced)
    if (State->Global && !State->IsMachineCode &&
        !State->verifyFlags(Attributor.now()))
      Edited.push_back(State);
  for (GlobalState *State : Edited)
    check(*State);
}

/// Has everything printed again if a struct type has been renamed or given a
/// body.
void FastDetector::checkTypes() {
  if (!Definitions.checkTypes())
    return;
  Builder.forgetTypeNames();
  markEverythingStale();
}

/// Checks the objects in which earlier attempts at this run found stray edits.
void FastDetector::checkActiveStrays() {
  for (const StrayRow &Stray : Attributor.activeStrays())
    switch (Stray.Subject) {
    case Subject::Global:
      if (GlobalState *State = States.findBySerial(Stray.Key))
        check(*State);
      break;
    case Subject::Metadata:
      Definitions.checkNode(Stray.Key);
      break;
    case Subject::Types:
      checkTypes();
      break;
    case Subject::GlobalList:
      States.readList();
      IsPreambleDirty = true;
      break;
    case Subject::Module:
      checkEverything(/*IsThorough=*/true);
    }
}

/// Returns a cheap hash that changes when inline assembly or named metadata is
/// added or removed.
uint64_t FastDetector::preambleSummary() const {
  Hash H;
  H.word(C.M.getModuleInlineAsm().size());
  for (const NamedMDNode &Named : C.M.named_metadata())
    H.word(Named.getNumOperands());
  return H.Sum;
}

} // namespace px
