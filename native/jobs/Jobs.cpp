#include "binding/Jobs.h"
#include "analysis/Registers.h"
#include "driver/Compilation.h"
#include "observe/ChangeRecorder.h"
#include "observe/DeadFunctionWatcher.h"
#include "observe/OutputLog.h"
#include "observe/PassTimer.h"
#include "observe/Remarks.h"
#include "observe/StepLog.h"

#include <cstdlib>

using namespace llvm;

namespace px {
namespace {

struct Job {
  const Request &R;
  Log Out;
  Compilation Run;

  Job(const Request &R, int FD) : R(R), Out(FD), Run(R) { logFatalErrors(Out); }

  [[noreturn]] void finish() {
    Out.add(DoneRow{Run.Steps.ended()});
    std::_Exit(0);
  }
};

struct Replay : Job {
  DeadFunctions Dead;
  uint32_t Stops = 0;

  Replay(const Request &R, int FD) : Job(R, FD) {
    logSteps(Run.Steps, Out);
    watchForDeadFunctions(Run.Steps, Dead);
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
    ChangeDetector::create({Run.module(), MMI, Writer, Dead, R})
        ->checkModule(0);
  }

  [[noreturn]] void runUntilStopped() {
    Run.run();
    fail(Cause::NotReached, "the pipeline ended sooner when run again");
  }
};

} // namespace

void record(const Request &R, int FD) {
  Job This(R, FD);
  Compilation &Run = This.Run;
  logSteps(Run.Steps, This.Out);
  PassTimer Timer(Run.Steps, This.Out);
  logOutput(Run.Steps, This.Out);
  ChangeRecorder Changes(Run.Steps, This.Out, R);
  This.Out.add(StartRow{R.IsMIR || Run.In.Machine, Run.In.Retargeted});
  std::string Assembly = Run.run([&](StringRef Module) {
    This.Out.addDocument(Document::Module, Module, Changes.version());
  });
  if (R.CodegenLevel >= 0)
    This.Out.addDocument(Document::Assembly, Assembly);
  This.finish();
}

void replay(const Request &R, int FD, const std::vector<unsigned> &Points,
            bool After) {
  Replay This(R, FD);
  StepTracker &Steps = This.Run.Steps;
  auto Next = Points.begin();
  auto Reach = [&](unsigned Point) {
    if (Point != *Next)
      return;
    This.Out.addDocument(Document::Module, This.Run.printModule());
    // No pass can have changed the input.
    if (After || Point)
      This.logFingerprints();
    if (++Next == Points.end())
      This.finish();
  };
  if (After) {
    Steps.AfterStep.add([&](const Step &) { Reach(Steps.ended()); });
  } else {
    Reach(0);
    Steps.BeforeStep.add([&](const Step &S) { Reach(S.Ordinal); });
  }
  This.runUntilStopped();
}

void registers(const Request &R, int FD, int Point, const std::string &Name) {
  Replay This(R, FD);
  Compilation &Run = This.Run;
  auto Report = [&](Value *Own) {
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
    Report(nullptr);
  Run.Steps.AfterStep.add([&](const Step &S) {
    if (Run.Steps.ended() == unsigned(Point))
      Report(S.Functions.empty() ? nullptr
                                 : static_cast<Value *>(S.Functions[0]));
  });
  This.runUntilStopped();
}

void remarks(const Request &R, int FD, unsigned Count) {
  Replay This(R, FD);
  if (!Count)
    This.finish();
  StepTracker &Steps = This.Run.Steps;
  logRemarks(Steps, This.Out);
  Steps.AfterStep.add([&](const Step &) {
    if (Steps.ended() + 1 < Count)
      return;
    This.logFingerprints();
    This.finish();
  });
  This.runUntilStopped();
}

void measure(const Request &R, int FD, bool CodeSize) {
  Job This(R, FD);
  Compilation &Run = This.Run;
  Module &M = *Run.In.Module;
  auto Start = std::chrono::steady_clock::now();
  Run.Passes.run();
  std::chrono::nanoseconds Taken = std::chrono::steady_clock::now() - Start;
  verifyResult(M);
  uint32_t Blocks = 0;
  for (const Function &F : M)
    Blocks += F.size();
  std::string Text = print(M);
  uint64_t Bytes = CodeSize ? Run.Back.emplace(R, Text).codeSize() : 0;
  This.Out.add(MeasuresRow{M.getInstructionCount(), Blocks,
                           uint64_t(Taken.count()), Bytes, hashOf(Text)});
  This.finish();
}

} // namespace px
