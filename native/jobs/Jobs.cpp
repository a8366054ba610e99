#include "jobs/Jobs.h"
#include "analysis/Facts.h"
#include "analysis/Registers.h"
#include "driver/Failures.h"
#include "driver/SavedMachine.h"
#include "driver/SavedModule.h"
#include "jobs/Job.h"
#include "observe/ChangeRecorder.h"
#include "observe/OutputLog.h"
#include "observe/PassTimer.h"
#include "observe/Remarks.h"
#include "observe/StepLog.h"
#include "record/Handover.h"
#include "record/PrintedText.h"

using namespace llvm;

namespace px {

void record(Compilation &Run, int FD) {
  Job &ThisJob = *new Job(Run, FD);
  logSteps(Run.Steps, ThisJob.Out);
  new PassTimer(Run.Steps, ThisJob.Out);
  logOutput(Run.Steps, ThisJob.Out);
  auto &Changes = *new ChangeRecorder(Run.Steps, ThisJob.Out, Run.R);
  Run.Numbers = &Changes.identities();
  Run.OnStart.add([&](StartRow Start) { ThisJob.Out.add(Start); });
  Run.OnFinal = [&](StringRef Module) {
    ThisJob.Out.addDocument(Document::Module, Module, Changes.version());
  };
  Run.OnEnd = [&](StringRef Assembly) {
    if (Run.R.CodegenLevel >= 0)
      ThisJob.Out.addDocument(Document::Assembly, Assembly);
    ThisJob.finish();
  };
}

void replay(Compilation &Run, int FD, std::vector<int64_t> Points, bool After) {
  Replay &ThisJob = *new Replay(Run, FD);
  ThisJob.stopAt(Points, After, [=, &ThisJob](size_t Stop) {
    ThisJob.Out.addDocument(Document::Module, ThisJob.Run.printModule());
    // No pass can have changed the input.
    if (After || Points[Stop])
      ThisJob.logFingerprints();
  });
}

void save(Compilation &Run, int FD, int64_t Ordinal) {
  Replay &ThisJob = *new Replay(Run, FD);
  ThisJob.stopAt({Ordinal}, /*After=*/false, [&ThisJob](size_t) {
    if (TargetMachine *Machine = ThisJob.Run.machine())
      attachMachine(ThisJob.Run.module(), *Machine);
    ThisJob.Out.addDocument(Document::File, saveModule(ThisJob.Run.module()));
  });
}

/// Returns the function at a position among those whose bodies the recording
/// has.
static Function &definitionAt(Replay &ThisJob, int64_t Index) {
  Module &M = ThisJob.Run.module();
  for (Function &F : M)
    if (ThisJob.Run.Steps.Followed.recordsBodyOf(F) &&
        ThisJob.Dead.isPresent(F, M)) {
      if (Index == 0)
        return F;
      --Index;
    }
  fail(Cause::NotReached, "the module has no such function there");
}

void facts(Compilation &Run, int FD, std::vector<int64_t> Points, bool After,
           std::vector<int64_t> Functions, std::vector<int64_t> Positions) {
  Replay &ThisJob = *new Replay(Run, FD);
  ThisJob.stopAt(Points, After, [=, &ThisJob](size_t Stop) {
    Function &F = definitionAt(ThisJob, Functions[Stop]);
    ThisJob.Out.addDocument(Document::Answer,
                            describeFacts(ThisJob.Run, F, Positions[Stop]));
    if (Stop + 1 == Points.size() && (After || Points[Stop]))
      ThisJob.logFingerprints();
  });
}

void alias(Compilation &Run, int FD, int64_t Point, bool After, int64_t Index,
           std::string A, std::string B) {
  Replay &ThisJob = *new Replay(Run, FD);
  ThisJob.stopAt({Point}, After, [=, &ThisJob](size_t) {
    Function &F = definitionAt(ThisJob, Index);
    ThisJob.Out.addDocument(Document::Answer,
                            describeAliasing(ThisJob.Run, F, A, B));
    if (After || Point)
      ThisJob.logFingerprints();
  });
}

void registers(Compilation &Run, int FD, int64_t Point, std::string Name) {
  Replay &ThisJob = *new Replay(Run, FD);
  auto Report = [&ThisJob, &Run, Name](Value *StepFunction) {
    ThisJob.logFingerprints();
    auto *F = StepFunction ? cast<Function>(StepFunction)
                           : Run.module().getFunction(Name);
    MachineFunction *MF = F && Run.Back
                              ? Run.Back->machineCode().getMachineFunction(*F)
                              : nullptr;
    if (!MF)
      fail(Cause::NotReached, "the function has no machine code there");
    ThisJob.Out.addDocument(Document::Answer, describeRegisters(*MF));
    ThisJob.finish();
  };
  if (Point < 0)
    Run.OnStart.add([Report](StartRow) { Report(nullptr); });
  Run.Steps.AfterStep.add([&Run, Point, Report](const Step &S) {
    if (Run.Steps.ended() == Point)
      Report(S.Functions.empty() ? nullptr
                                 : static_cast<Value *>(S.Functions[0]));
  });
}

void remarks(Compilation &Run, int FD, int64_t Count, bool Hotness) {
  Replay &ThisJob = *new Replay(Run, FD);
  if (!Count)
    ThisJob.finish();
  logRemarks(Run.Steps, ThisJob.Out, Hotness);
  Run.Steps.AfterStep.add([&ThisJob, Count](const Step &) {
    if (ThisJob.Run.Steps.ended() + 1 < Count)
      return;
    ThisJob.logFingerprints();
    ThisJob.finish();
  });
}

void imports(Compilation &Run, int FD) {
  Replay &ThisJob = *new Replay(Run, FD);
  Run.OnImports = [&ThisJob](StringRef Description) {
    ThisJob.Out.addDocument(Document::Answer, Description);
    ThisJob.finish();
  };
}

void trial(Compilation &Run, int FD, std::vector<std::string> Passed,
           std::vector<std::string> Missed) {
  Replay &ThisJob = *new Replay(Run, FD);
  logRemarks(Run.Steps, ThisJob.Out, /*Hotness=*/false, {{Passed, Missed}});
  Run.Steps.AfterStage.add([&ThisJob] {
    ThisJob.logModule(/*KeepsText=*/true);
    ThisJob.finish();
  });
}

void measure(Compilation &Run, int FD, bool CodeSize) {
  using Clock = std::chrono::steady_clock;
  Job &ThisJob = *new Job(Run, FD);
  auto &Start = *new Clock::time_point;
  Run.OnStart.add([&](StartRow) { Start = Clock::now(); });
  // Leave out the time that the linker takes to start.
  Run.Steps.OnHandover.add([&](Handover &State) {
    Clock::duration Taken = Clock::now() - Start;
    State.transfer(Taken);
    Start = Clock::now() - Taken;
  });
  Run.Steps.AfterStage.add([&, CodeSize] {
    std::chrono::nanoseconds Taken = Clock::now() - Start;
    Module &M = Run.module();
    verifyResult(M);
    uint32_t Instructions = M.getInstructionCount(), Blocks = 0;
    for (const Function &F : M)
      Blocks += F.size();
    std::string Text = print(M);
    uint64_t Bytes = CodeSize ? Run.backendFor(Text).codeSize() : 0;
    ThisJob.Out.add(MeasuresRow{Instructions, Blocks, uint64_t(Taken.count()),
                                Bytes, hashOf(Text)});
    ThisJob.finish();
  });
}

} // namespace px
