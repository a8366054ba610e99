#include "inside/MachineJobs.h"
#include "inside/MachineEditWatcher.h"
#include "inside/ScheduleWatcher.h"
#include "inside/SelectionWatcher.h"
#include "inside/SpillWatcher.h"
#include "jobs/Job.h"

using namespace llvm;

namespace px {

void watchMachineEdits(Compilation &Run, int FD, WantedStep Wanted) {
  watchMachineStep(Run, FD, Wanted, *new MachineEditWatcher);
}

void watchSelection(Compilation &Run, int FD, WantedStep Wanted,
                    int64_t MaxNodes) {
  watchMachineStep(Run, FD, Wanted, *newSelectionWatcher(MaxNodes).release());
}

void watchSchedule(Compilation &Run, int FD, WantedStep Wanted) {
  watchMachineStep(Run, FD, Wanted, *new ScheduleWatcher);
}

void watchRegisters(Compilation &Run, int FD, WantedStep Wanted,
                    std::string Function) {
  watchMachineStep(Run, FD, Wanted, *new SpillWatcher(std::move(Function)));
}

namespace {

struct WholeBackEndJob : Job {
  MachineCode Code;
  SpillWatcher Spills{""};
  std::optional<MachineEditWatcher> Edits;
  std::optional<ScheduleWatcher> Schedule;
  std::unique_ptr<MachineStepObserver> Selection;

  WholeBackEndJob(Compilation &Run, int FD) : Job(Run, FD), Code(Run) {}

  std::array<MachineStepObserver *, 4> observers() {
    return {&Spills, &*Edits, &*Schedule, Selection.get()};
  }

  void beginStep(const Step &S) {
    Edits.emplace();
    Schedule.emplace();
    Selection = newSelectionWatcher(SIZE_MAX);
    for (MachineStepObserver *Observer : observers()) {
      Observer->Code = &Code;
      Observer->begin(S);
    }
  }

  void endStep(const Step &S) {
    for (MachineStepObserver *Observer : observers())
      Observer->end(S);
  }
};

} // namespace

void watchWholeBackEnd(Compilation &Run, int FD) {
  auto &ThisJob = *new WholeBackEndJob(Run, FD);
  Run.Steps.BeforeStep.add([&](const Step &S) {
    if (Run.Back)
      ThisJob.beginStep(S);
  });
  Run.Steps.AfterStep.add([&](const Step &S) {
    if (Run.Back)
      ThisJob.endStep(S);
  });
  Run.OnEnd = [&](StringRef Assembly) {
    ThisJob.Out.addDocument(Document::Assembly, Assembly);
    ThisJob.finish();
  };
}

} // namespace px
