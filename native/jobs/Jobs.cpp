#include "jobs/Jobs.h"
#include "analysis/Registers.h"
#include "driver/Failures.h"
#include "observe/ChangeRecorder.h"
#include "observe/DeadFunctionWatcher.h"
#include "observe/OutputLog.h"
#include "observe/PassTimer.h"
#include "observe/Remarks.h"
#include "observe/StepLog.h"
#include "record/PrintedText.h"

#include <cstdlib>
#include <deque>

using namespace llvm;

namespace px {
namespace {

/// It lasts as long as the process.
struct Job {
  Log Out;
  Compilation &Run;

  Job(Compilation &Run, int FD) : Out(FD), Run(Run) { logFatalErrors(Out); }

  [[noreturn]] void finish() {
    Out.add(DoneRow{Run.Steps.ended()});
    std::_Exit(0);
  }
};

struct Replay : Job {
  DeadFunctions Dead;
  uint32_t Stops = 0;

  Replay(Compilation &Run, int FD) : Job(Run, FD) {
    logSteps(Run.Steps, Out);
    watchForDeadFunctions(Run.Steps, Dead);
    Run.OnEnd = [](StringRef) {
      fail(Cause::NotReached, "the pipeline ended sooner when run again");
    };
  }

  void logFingerprints() {
    Identities Ids;
    ModuleWriter Writer(Out, Ids, /*KeepsText=*/false, Stops++);
    MachineModuleInfo *MMI = Run.Back ? &Run.Back->machineCode() : nullptr;
    // A detector that starts on machine code would not know the IR behind it.
    if (MMI)
      for (GlobalValue &G : globalsInOrder(Run.module())) {
        const Identity &Self = Ids.identify(G);
        if (auto *F = dyn_cast<Function>(&G))
          forEachLocal(*F, [&](Value &V) { Ids.identify(V, Self); });
      }
    ChangeDetector::create({Run.module(), MMI, Writer, Dead, Run.R})
        ->checkModule(0);
  }
};

} // namespace

void record(Compilation &Run, int FD) {
  Job &This = *new Job(Run, FD);
  logSteps(Run.Steps, This.Out);
  new PassTimer(Run.Steps, This.Out);
  logOutput(Run.Steps, This.Out);
  auto &Changes = *new ChangeRecorder(Run.Steps, This.Out, Run.R);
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
  auto Reach = [&This, &Left = *new std::deque(Points.begin(), Points.end()),
                After](unsigned Point) {
    if (Point != Left.front())
      return;
    This.Out.addDocument(Document::Module, This.Run.printModule());
    // No pass can have changed the input.
    if (After || Point)
      This.logFingerprints();
    Left.pop_front();
    if (Left.empty())
      This.finish();
  };
  if (After) {
    Run.Steps.AfterStep.add(
        [&Run, Reach](const Step &) { Reach(Run.Steps.ended()); });
  } else {
    Run.OnStart.add([Reach](StartRow) { Reach(0); });
    Run.Steps.BeforeStep.add([Reach](const Step &S) { Reach(S.Ordinal); });
  }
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
    This.Out.addDocument(Document::Registers, describeRegisters(*MF));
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

void remarks(Compilation &Run, int FD, int64_t Count) {
  Replay &This = *new Replay(Run, FD);
  if (!Count)
    This.finish();
  logRemarks(Run.Steps, This.Out);
  Run.Steps.AfterStep.add([&This, Count](const Step &) {
    if (This.Run.Steps.ended() + 1 < Count)
      return;
    This.logFingerprints();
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
