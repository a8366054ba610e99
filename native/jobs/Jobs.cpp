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
#include "record/PrintedText.h"

using namespace llvm;

namespace px {

void record(Compilation &Run, int FD) {
  Job &This = *new Job(Run, FD);
  logSteps(Run.Steps, This.Out);
  new PassTimer(Run.Steps, This.Out);
  logOutput(Run.Steps, This.Out);
  auto &Changes = *new ChangeRecorder(Run.Steps, This.Out, Run.R);
  Run.Numbers = &Changes.identities();
  Run.OnStart.add([&](StartRow Start) { This.Out.add(Start); });
  Run.OnFinal = [&](StringRef Module) {
    This.Out.addDocument(Document::Module, Module, Changes.version());
  };
  Run.OnEnd = [&](StringRef Assembly) {
    if (Run.R.CodegenLevel >= 0)
      This.Out.addDocument(Document::Assembly, Assembly);
    This.finish();
  };
}

void replay(Compilation &Run, int FD, std::vector<int64_t> Points, bool After) {
  Replay &This = *new Replay(Run, FD);
  This.stopAt(Points, After, [=, &This](size_t At) {
    This.Out.addDocument(Document::Module, This.Run.printModule());
    // No pass can have changed the input.
    if (After || Points[At])
      This.logFingerprints();
  });
}

void save(Compilation &Run, int FD, int64_t Ordinal) {
  Replay &This = *new Replay(Run, FD);
  This.stopAt({Ordinal}, /*After=*/false, [&This](size_t) {
    if (TargetMachine *Machine = This.Run.machine())
      attachMachine(This.Run.module(), *Machine);
    This.Out.addDocument(Document::File, saveModule(This.Run.module()));
  });
}

static Function &definition(Replay &This, int64_t Index) {
  Module &M = This.Run.module();
  for (Function &F : M)
    if (!F.isDeclaration() && This.Dead.isPresent(F, M) && !Index--)
      return F;
  fail(Cause::NotReached, "the module has no such function there");
}

void facts(Compilation &Run, int FD, std::vector<int64_t> Points, bool After,
           std::vector<int64_t> Functions, std::vector<int64_t> Positions) {
  Replay &This = *new Replay(Run, FD);
  This.stopAt(Points, After, [=, &This](size_t At) {
    Function &F = definition(This, Functions[At]);
    This.Out.addDocument(Document::Answer,
                         describeFacts(This.Run, F, Positions[At]));
    if (At + 1 == Points.size() && (After || Points[At]))
      This.logFingerprints();
  });
}

void alias(Compilation &Run, int FD, int64_t Point, bool After, int64_t Index,
           std::string A, std::string B) {
  Replay &This = *new Replay(Run, FD);
  This.stopAt({Point}, After, [=, &This](size_t) {
    Function &F = definition(This, Index);
    This.Out.addDocument(Document::Answer, describeAliasing(This.Run, F, A, B));
    if (After || Point)
      This.logFingerprints();
  });
}

void registers(Compilation &Run, int FD, int64_t Point, std::string Name) {
  Replay &This = *new Replay(Run, FD);
  auto Report = [&This, &Run, Name](Value *Own) {
    This.logFingerprints();
    auto *F = Own ? cast<Function>(Own) : Run.module().getFunction(Name);
    MachineFunction *MF = F && Run.Back
                              ? Run.Back->machineCode().getMachineFunction(*F)
                              : nullptr;
    if (!MF)
      fail(Cause::NotReached, "the function has no machine code there");
    This.Out.addDocument(Document::Answer, describeRegisters(*MF));
    This.finish();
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
  Replay &This = *new Replay(Run, FD);
  if (!Count)
    This.finish();
  logRemarks(Run.Steps, This.Out, Hotness);
  Run.Steps.AfterStep.add([&This, Count](const Step &) {
    if (This.Run.Steps.ended() + 1 < Count)
      return;
    This.logFingerprints();
    This.finish();
  });
}

void trial(Compilation &Run, int FD, std::vector<std::string> Passed,
           std::vector<std::string> Missed) {
  Replay &This = *new Replay(Run, FD);
  logRemarks(Run.Steps, This.Out, /*Hotness=*/false, {{Passed, Missed}});
  Run.Steps.AfterStage.add([&This] {
    Identities Ids;
    ModuleWriter Writer(This.Out, Ids);
    auto Detector = This.newDetector(Writer, This.Dead);
    Detector->checkModule(0);
    This.finish();
  });
}

void measure(Compilation &Run, int FD, bool CodeSize) {
  using Clock = std::chrono::steady_clock;
  Job &This = *new Job(Run, FD);
  auto &Start = *new Clock::time_point;
  Run.OnStart.add([&](StartRow) { Start = Clock::now(); });
  Run.Steps.AfterStage.add([&, CodeSize] {
    std::chrono::nanoseconds Taken = Clock::now() - Start;
    Module &M = Run.module();
    verifyResult(M);
    uint32_t Instructions = M.getInstructionCount(), Blocks = 0;
    for (const Function &F : M)
      Blocks += F.size();
    std::string Text = print(M);
    uint64_t Bytes = CodeSize ? Run.backendFor(Text).codeSize() : 0;
    This.Out.add(MeasuresRow{Instructions, Blocks, uint64_t(Taken.count()),
                             Bytes, hashOf(Text)});
    This.finish();
  });
}

} // namespace px
