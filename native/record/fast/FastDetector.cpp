// The half of FastDetector that chooses what to check.
#include "record/fast/FastDetector.h"
#include "record/fast/Surroundings.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace px {

/// Up to this many instructions, the whole module is checked around a plugin's
/// pass. That also finds an edit that a later step takes back.
static constexpr uint32_t MostInstructionsForPlugins = 20000;

/// Checking a whole function after each of its loops' passes takes time in
/// proportion to the square of its size. Checking only around the loop risks a
/// repeat of the run, as such a pass may reach further. So that is begun when
/// the function's checks add up to this many of the whole module, which is
/// about a tenth of a run.
static constexpr uint64_t MostModulesCheckedForLoops = 400;

/// A module pass such as coro-cleanup runs other passes between its own edits.
/// The whole module is checked around this many of those, for the same price.
static constexpr uint32_t MostStepsInModulePasses = 200;

/// Tells the detector that LLVM is erasing a dead function.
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
    : C(C), Ids(C.Writer.Ids), Blame(C.Writer.Out, C.R.Strays),
      States(C, Blame), Printer(C.M, Ids),
      Definitions(C.M, C.Writer, Printer, Blame),
      Builder(C.Writer, Printer, Definitions),
      Reuse(C.M, C.Writer, Printer, Definitions, Builder),
      Machine(C.M, C.MMI, C.Writer, &MachineHashes) {}

void FastDetector::checkModule(uint32_t Clock) {
  startCheck(Clock, /*HasJustRun=*/false);
  MustRecheck = true;
  checkEverything(/*IsThorough=*/true);
  finishCheck();
}

FastDetector::Surroundings FastDetector::surroundingsOf(const Step &S) {
  Surroundings Around;
  Around.IsModule =
      S.Functions.empty() ||
      (S.IsFromPlugin && C.Writer.instructions() <= MostInstructionsForPlugins);
  if (!Running.empty() && Running.back().IsModule)
    Around.IsModule |= ++StepsInModulePasses <= MostStepsInModulePasses;
  if (Around.IsModule || !S.Runs)
    return Around;
  for (Function *F : functionsAround(S))
    if (GlobalState *State = States.find(F))
      Around.Globals.push_back(State);
  for (Value *F : S.Functions)
    if (GlobalState *Own = States.find(F); Own && Own->HasBlockAddresses)
      for (GlobalValue *G : usersOfBlockAddresses(*cast<Function>(F)))
        if (GlobalState *State = States.find(G); State && State != Own)
          Around.Globals.push_back(State);
  GlobalState *Own = S.Loop ? States.find(S.Functions[0]) : nullptr;
  if (!Own)
    return Around;
  Own->CheckedForLoops += C.Writer.find(Own->Id)->Sum.Instructions;
  if (Own->CheckedForLoops <
      MostModulesCheckedForLoops * C.Writer.instructions())
    return Around;
  for (const BasicBlock *Block : blocksAround(S)) {
    const Identity *Self = Ids.find(Block);
    BlockState *B = Self ? States.blockOf(*Self) : nullptr;
    if (!B || B->Owner != Own) {
      Around.Blocks.clear();
      break;
    }
    Around.Blocks.push_back(B);
  }
  return Around;
}

void FastDetector::beforeStep(const Step &S, uint32_t Clock) {
  startCheck(Clock, /*HasJustRun=*/!Running.empty());
  // The back end's passes are initialised before its first step, and the CGSCC
  // adaptor erases functions after its last.
  MustRecheck = !std::exchange(HasSeenStep, true) || States.hasListChanged() ||
                !States.WithDeletions.empty() || !Blame.suspects().empty();
  if (std::exchange(HasErased, false))
    checkEverything(/*IsThorough=*/false);
  Surroundings Around = surroundingsOf(S);
  checkStep(S, Around);
  finishCheck();
  // A state that was checked just now may have been dropped.
  if (!Around.Blocks.empty() && C.Writer.edits() != EditsBeforeCheck)
    Around.Blocks.clear();
  if (S.Runs)
    Running.push_back(std::move(Around));
}

void FastDetector::afterStep(const Step &S, uint32_t Clock) {
  startCheck(Clock, /*HasJustRun=*/true);
  checkStep(S, Running.back());
  Running.pop_back();
  finishCheck();
}

void FastDetector::duringStep(const Step &S,
                              ArrayRef<const BasicBlock *> Blocks,
                              uint32_t Clock) {
  startCheck(Clock, /*HasJustRun=*/true);
  Surroundings Around;
  const GlobalState *Function = States.find(S.Functions[0]);
  // A block that has no state yet is new, and the check finds all of those.
  for (const BasicBlock *Block : Blocks)
    if (const Identity *Self = Ids.find(Block))
      if (BlockState *B = States.blockOf(*Self); B && B->Owner == Function)
        Around.Blocks.push_back(B);
  checkStep(S, Around);
  finishCheck();
}

void FastDetector::startCheck(uint32_t Clock, bool HasJustRun) {
  Blame.startCheck(Clock, HasJustRun);
  ++CheckNumber;
  EditsBeforeCheck = C.Writer.edits();
  MustRecheck = false;
  PartlyChecked = nullptr;
  for (Value *F : C.Dead.takeRecent())
    if (GlobalState *State = States.find(F)) {
      States.retire(*State);
      Erasures.push_back(std::make_unique<ErasureHandle>(F, *this));
    }
}

/// The adaptor erases dead functions between steps, and any metadata that names
/// one is about to lose it. Checking on both sides shows that no step did that.
void FastDetector::verifyBeforeErasure() {
  if (std::exchange(HasErased, true))
    return;
  ++CheckNumber;
  for (GlobalValue &G : globalsInOrder(C.M))
    if (GlobalState *State = States.find(&G))
      check(*State);
  Definitions.checkAllNodes(/*WithLocations=*/false);
}

void FastDetector::checkStep(const Step &S, const Surroundings &Around) {
  if (Around.IsModule)
    return checkEverything(S.IsFromPlugin);
  for (Value *F : S.Functions)
    if (GlobalState *State = States.find(F);
        State && !C.Dead.isPresent(*State->Global, C.M))
      States.retire(*State);
  for (Value *F : S.Functions) {
    GlobalState *State = F ? States.findOrAdopt(*cast<Function>(F)) : nullptr;
    if (!State)
      continue;
    if (Around.Blocks.empty() || MustRecheck) {
      bool IsKnown = State->AllVerifiedAt == Blame.now() && !MustRecheck &&
                     State->ReferencesVerifiedAt == Blame.now();
      check(*State);
      if (!IsKnown)
        checkFlags(State->referencedGlobals());
      State->ReferencesVerifiedAt = Blame.now();
    } else {
      PartlyChecked = State;
      if (State->markDirtyPartsAmong(Around.Blocks, Ids, Blame.now()))
        States.enqueue(*State);
      for (BlockState *B : Around.Blocks)
        checkFlags(B->Globals);
    }
    // coro-split edits this in place.
    if (S.Level == Scope::CGSCC)
      Definitions.checkNode(cast<Function>(F)->getSubprogram());
  }
  for (GlobalState *State : Around.Globals)
    check(*State);
}

void FastDetector::checkEverything(bool IsThorough) {
  if (ModuleVerifiedAt == Blame.now() && !MustRecheck) {
    if (IsThorough)
      Definitions.checkAllNodes(/*WithLocations=*/true);
    return;
  }
  ModuleVerifiedAt = Blame.now();
  PartlyChecked = nullptr;
  States.readList();
  for (GlobalValue &G : globalsInOrder(C.M))
    if (GlobalState *State = States.find(&G))
      check(*State);
  checkTypes();
  Definitions.checkAllNodes(/*WithLocations=*/IsThorough);
  IsPreambleDirty = true;
}

void FastDetector::check(GlobalState &State) {
  if (!State.Global || State.CheckedIn == CheckNumber ||
      (State.AllVerifiedAt == Blame.now() && !MustRecheck && !State.IsQueued))
    return;
  State.CheckedIn = CheckNumber;
  if (!C.Dead.isPresent(*State.Global, C.M))
    return States.retire(State);
  if (!State.IsMachineCode && Machine.isMachineCode(*State.Global)) {
    State.IsMachineCode = true;
    States.dropAllBlocks(State);
  }
  if (State.IsMachineCode) {
    State.touch(std::exchange(State.AllVerifiedAt, Blame.now()));
    States.enqueue(State);
  } else if (State.markDirtyParts(Ids, Blame.now())) {
    States.enqueue(State);
  }
}

void FastDetector::checkFlags(ArrayRef<GlobalState *> Referenced) {
  // Checking one may change the list, if that is its own.
  SmallVector<GlobalState *> Edited;
  for (GlobalState *State : Referenced)
    if (State->Global && !State->IsMachineCode &&
        !State->verifyFlags(Blame.now()))
      Edited.push_back(State);
  for (GlobalState *State : Edited)
    check(*State);
}

void FastDetector::checkTypes() {
  if (!Definitions.checkTypes())
    return;
  Builder.forgetTypeNames();
  markEverythingStale();
}

void FastDetector::checkSuspects() {
  for (const StrayRow &Suspect : Blame.suspects())
    switch (Suspect.Subject) {
    case Subject::Global:
      if (GlobalState *State = States.findBySerial(Suspect.Key))
        check(*State);
      break;
    case Subject::Metadata:
      Definitions.checkNode(Suspect.Key);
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

uint64_t FastDetector::preambleOutline() const {
  Hash H;
  H.word(C.M.getModuleInlineAsm().size());
  for (const NamedMDNode &Named : C.M.named_metadata())
    H.word(Named.getNumOperands());
  return H.Sum;
}

} // namespace px
