#include "jobs/Job.h"
#include "driver/Failures.h"
#include "observe/DeadFunctionWatcher.h"
#include "observe/StepLog.h"
#include "record/Handover.h"

#include <cstdlib>

using namespace llvm;

namespace px {

Job::Job(Compilation &Run, int FD) : Out(FD), Run(Run) {
  logFatalErrors(Out);
  Run.Steps.OnHandover.add([this](Handover &State) { Out.transfer(State); });
}

void Job::failIfItEnds() {
  Run.OnEnd = [](StringRef) {
    fail(Cause::NotReached, "the pipeline ended sooner when run again");
  };
}

std::unique_ptr<ChangeDetector> Job::newDetector(ModuleWriter &Writer,
                                                 DeadFunctions &Dead) {
  MachineModuleInfo *MMI = Run.Back ? &Run.Back->machineCode() : nullptr;
  // A detector that starts on machine code would not know the IR behind it.
  if (MMI)
    for (GlobalValue &G : globalsInOrder(Run.module())) {
      const Identity &Global = Writer.Ids.identify(G);
      if (auto *F = dyn_cast<Function>(&G);
          F && Writer.Ids.Followed.includes(*F))
        forEachLocal(*F, [&](Value &V) { Writer.Ids.identify(V, Global); });
    }
  return ChangeDetector::create({Run.module(), MMI, Writer, Dead, Run.R});
}

void Job::finish() {
  Out.add(DoneRow{Run.Steps.ended()});
  std::_Exit(0);
}

Replay::Replay(Compilation &Run, int FD) : Job(Run, FD) {
  logSteps(Run.Steps, Out);
  watchForDeadFunctions(Run.Steps, Dead);
  failIfItEnds();
  Run.Steps.OnHandover.add(
      [this](Handover &State) { State.transfer(LoggedVersions); });
}

void Replay::logModule(bool KeepsText) {
  Identities Ids;
  Ids.Followed = Run.Steps.Followed;
  ModuleWriter Writer(Out, Ids, KeepsText, LoggedVersions++);
  newDetector(Writer, Dead)->checkModule(0);
}

void Replay::stopAt(std::vector<int64_t> Points, bool After,
                    std::function<void(size_t)> Visit) {
  auto Next = std::make_shared<size_t>(0);
  Run.Steps.OnHandover.add([Next](Handover &State) { State.transfer(*Next); });
  auto Reach = [=](unsigned Point) {
    if (Point != Points[*Next])
      return;
    Visit(*Next);
    if (++*Next == Points.size())
      finish();
  };
  if (After) {
    Run.Steps.AfterStep.add([=](const Step &) { Reach(Run.Steps.ended()); });
  } else {
    Run.OnStart.add([Reach](StartRow) { Reach(0); });
    Run.Steps.BeforeStep.add([Reach](const Step &S) { Reach(S.Ordinal); });
  }
}

} // namespace px
