#include "Runs.h"
#include "Backend.h"
#include "Driver.h"
#include "Recorder.h"
#include "Registers.h"
#include "Remarks.h"

#include "llvm/IR/Verifier.h"

#include <cstdlib>

using namespace llvm;

namespace px {
namespace {

/// What opt has to do for a request: nothing, if its input is MIR.
Request forOpt(const Request &R) {
  configure(R);
  Request Own = R;
  if (R.IsMIR)
    Own.IR = Own.Pipeline = Own.CPU = Own.Features = "";
  return Own;
}

/// A request's two stages: the optimiser, and then the back end.
struct Run {
  const Request &R;
  Request OptRequest;
  Input In;
  Driver Pipeline;
  Steps Watch;
  Log Out;
  std::optional<Backend> Back;
  /// Told of the optimised module, and that the back end has read it.
  std::function<void(const std::string &)> OnOptimised = [](auto &) {};
  std::function<void()> OnBackend = [] {};

  Run(const Request &R, int FD)
      : R(R), OptRequest(forOpt(R)), In(OptRequest), Pipeline(OptRequest, In),
        Watch(Pipeline.Callbacks, R.Skip), Out(FD) {
    if (R.IsMIR)
      Back.emplace(R, R.IR);
  }

  std::string module() { return Back ? Back->print() : print(*In.Module); }

  /// Returns what the back end wrote, if there is one.
  std::string all() {
    if (!R.IsMIR) {
      Pipeline.run();
      std::string Optimised = module();
      OnOptimised(Optimised);
      if (R.CodegenLevel < 0)
        return "";
      Back.emplace(R, Optimised);
      OnBackend();
    }
    return Back->run(Watch);
  }

  [[noreturn]] void exit() { std::_Exit(0); }

  [[noreturn]] void expectToBeStopped() {
    all();
    reportFatalUsageError("the pipeline took another course when run again");
  }
};

} // namespace

void record(const Request &R, int FD) {
  Run This(R, FD);
  This.Out.writeRow(Frame::Start,
                    {R.IsMIR || This.In.Machine, This.In.Retargeted});
  Recorder Record(This.Pipeline.Callbacks, This.Watch, This.Out,
                  !R.Plugins.empty());
  auto WatchBackend = [&] {
    Record.watch(*This.Back->Module, &This.Back->machineCode());
  };
  if (R.IsMIR)
    WatchBackend();
  else
    Record.watch(*This.In.Module, nullptr);
  auto Finish = [&](const std::string &Module) {
    This.Out.write(Frame::Module, StringRef(Module));
    This.Out.writeRow(Frame::Final, Record.version());
  };
  This.OnOptimised = [&](const std::string &Module) {
    Record.catchUp();
    if (verifyModule(*This.In.Module, &errs()))
      reportFatalUsageError("Broken module found after the last pass");
    Finish(Module);
  };
  This.OnBackend = WatchBackend;
  bool IsWhole = R.CodegenLevel >= 0;
  if (R.IsMIR && IsWhole)
    Finish(This.module());
  std::string Written = This.all();
  if (R.IsMIR && !IsWhole)
    Finish(Written);
  Record.writeAnalyses();
  This.Out.write(Frame::Done, IsWhole ? StringRef(Written) : StringRef());
  This.exit();
}

void replay(const Request &R, int FD, const std::vector<unsigned> &Points,
            bool After) {
  Run This(R, FD);
  auto Next = Points.begin();
  auto Reach = [&](unsigned Point) {
    if (Point != *Next)
      return;
    This.Out.write(Frame::Module, StringRef(This.module()));
    if (++Next == Points.end())
      This.exit();
  };
  if (After) {
    This.Watch.OnEnd = [&](const Step &) { Reach(This.Watch.ended()); };
  } else {
    Reach(0);
    This.Watch.OnBegin = [&](const Step &S) { Reach(S.Ordinal); };
  }
  This.expectToBeStopped();
}

void registers(const Request &R, int FD, int Point, const std::string &Name) {
  Run This(R, FD);
  auto Report = [&](Value *Own) {
    auto *F = Own ? cast<Function>(Own) : This.Back->Module->getFunction(Name);
    MachineFunction *MF =
        F ? This.Back->machineCode().getMachineFunction(*F) : nullptr;
    if (!MF)
      reportFatalUsageError("the function has no machine code there");
    This.Out.write(Frame::Module, StringRef(describeRegisters(*MF)));
    This.exit();
  };
  if (Point < 0)
    Report(nullptr);
  This.Watch.OnEnd = [&](const Step &S) {
    if (This.Watch.ended() == unsigned(Point))
      Report(S.Functions.empty() ? nullptr
                                 : static_cast<Value *>(S.Functions[0]));
  };
  This.expectToBeStopped();
}

void measure(const Request &R, int FD, bool CodeSize) {
  Run This(R, FD);
  auto Start = std::chrono::steady_clock::now();
  This.Pipeline.run();
  std::chrono::nanoseconds Taken = std::chrono::steady_clock::now() - Start;
  if (verifyModule(*This.In.Module, &errs()))
    reportFatalUsageError("Broken module found after the last pass");
  int64_t Blocks = 0;
  for (const Function &F : *This.In.Module)
    Blocks += F.size();
  std::string Text = This.module();
  int64_t Bytes = CodeSize ? This.Back.emplace(R, Text).codeSize() : 0;
  This.Out.writeRow(Frame::Done, {This.In.Module->getInstructionCount(), Blocks,
                                  Taken.count(), Bytes, int64_t(hashOf(Text))});
  This.exit();
}

void remarks(const Request &R, int FD, unsigned Count) {
  Run This(R, FD);
  This.OnBackend = [&] {
    logRemarks(This.Back->Context, This.Watch, This.Out);
  };
  logRemarks(R.IsMIR ? This.Back->Context : This.In.Context, This.Watch,
             This.Out);
  This.Watch.OnBegin = [&](const Step &) {
    if (This.Watch.ended() >= Count)
      This.exit();
  };
  This.all();
  This.exit();
}

} // namespace px
