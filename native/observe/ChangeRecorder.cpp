#include "observe/ChangeRecorder.h"
#include "observe/DeadFunctionWatcher.h"
#include "record/Positions.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace px {

ChangeRecorder::ChangeRecorder(StepTracker &Steps, Log &Out, const Request &R)
    : Out(Out), R(R), Writer(Out, Ids) {
  watchForDeadFunctions(Steps, Dead);
  Steps.BeforeStage.add([this, &Steps](Module &M, MachineModuleInfo *MMI) {
    Ids.Followed = Steps.Followed;
    beginStage(M, MMI);
    // The step that brought this module began with another detector.
    if (const Step *S = Steps.current())
      Detector->beforeStep(*S, Clock);
  });
  Steps.BeforeLeaving.add([this] { Detector->checkModule(Clock); });
  Steps.OnHandover.add([this](Handover &State) { transfer(State); });
  Steps.AfterStage.add([this] { Detector->checkModule(Clock); });
  // Checking everything on both sides of a pause shows that its edits belong to
  // no step, so none of them is a stray.
  Steps.BeforePause.add([this] { Detector->checkModule(Clock); });
  Steps.AfterPause.add([this] { Detector->checkModule(Clock); });
  Steps.BeforeStep.add([this](const Step &S) { beginStep(S); });
  Steps.AfterStep.add([this](const Step &S) { endStep(S); });
}

void ChangeRecorder::beginStage(Module &M, MachineModuleInfo *MMI) {
  Detector.reset();
  // llc's module is the optimiser's, printed and read back.
  if (Module *Earlier = std::exchange(Current, &M); Earlier && Earlier != &M)
    Positions(*Earlier, Ids).applyTo(M, Ids);
  if (Carried)
    applyCarried(M);
  Detector = ChangeDetector::create({M, MMI, Writer, Dead, R});
  Detector->checkModule(Clock);
}

void ChangeRecorder::transfer(Handover &State) {
  if (State.isRestoring()) {
    Carried.emplace();
  } else {
    Carried.emplace(*std::exchange(Current, nullptr), Ids);
    Detector.reset();
    Ids.forgetModule();
  }
  State.transfer(*Carried, Ids, Writer, Clock, Running);
}

/// Gives M the identities of the module that was left, and logs that the
/// globals which M lacks have gone.
void ChangeRecorder::applyCarried(Module &M) {
  std::exchange(Carried, std::nullopt)->applyTo(M, Ids);
  DenseSet<uint32_t> Present;
  for (GlobalValue &G : globalsInOrder(M))
    if (const Identity *Ident = Ids.find(&G))
      Present.insert(Ident->Id);
  for (uint32_t Id : Writer.globalIds())
    if (!Present.contains(Id))
      Writer.remove(Id);
}

const ModuleWriter::Global *ChangeRecorder::findLogged(const Value *F) const {
  const Identity *Ident = Ids.find(F);
  return Ident ? Writer.find(Ident->Id) : nullptr;
}

uint32_t ChangeRecorder::internNameOf(const Value &F) {
  const ModuleWriter::Global *Known = findLogged(&F);
  return Known ? Known->Name : Out.intern(Ids.nameOf(F));
}

ChangeRecorder::Size ChangeRecorder::sizeOf(const Step &S) const {
  if (S.Functions.empty())
    return {Writer.instructions(), Writer.blocks()};
  Size Total;
  for (const Value *F : S.Functions)
    if (const ModuleWriter::Global *Known = findLogged(F)) {
      Total.Instructions += Known->Sum.Instructions;
      Total.Blocks += Known->Sum.Blocks;
    }
  return Total;
}

void ChangeRecorder::beginStep(const Step &S) {
  Detector->beforeStep(S, Clock);
  uint32_t Function =
      S.Functions.size() == 1 ? internNameOf(*S.Functions[0]) : 0;
  uint32_t Unit = Function;
  if (S.Loop) {
    Unit = Out.intern(Ids.nameOf(*S.Loop->getHeader()));
  } else if (S.Functions.size() > 1) {
    auto NameOf = [&](const Value *F) { return Ids.nameOf(*F); };
    Unit = Out.intern(join(map_to_vector(S.Functions, NameOf), ", "));
    for (const Value *F : S.Functions)
      Out.add(MemberRow{S.Ordinal, internNameOf(*F)});
  }
  Size Before = sizeOf(S);
  Out.add(BeforeRow{Function, Unit, version(), Before.Instructions,
                    Before.Blocks, Clock});
  Running.push_back(Writer.edits());
  if (S.Runs)
    ++Clock;
}

void ChangeRecorder::endStep(const Step &S) {
  if (S.Runs)
    Detector->afterStep(S, Clock);
  Size After = sizeOf(S);
  Out.add(AfterRow{Writer.edits() != Running.back(), version(),
                   After.Instructions, After.Blocks});
  Running.pop_back();
  // The pass that ran this one carries on.
  if (!Running.empty())
    ++Clock;
}

} // namespace px
