#include "Runs.h"
#include "Driver.h"
#include "Recorder.h"
#include "Remarks.h"

#include "llvm/IR/Verifier.h"

#include <cstdlib>

using namespace llvm;

namespace px {
namespace {

struct Run {
  Input In;
  Driver Pipeline;
  Steps Watch;
  Log Out;

  Run(const Request &R, int FD)
      : In((configure(R), R)), Pipeline(R, In),
        Watch(Pipeline.Callbacks, R.Skip), Out(FD) {}

  [[noreturn]] void exit() {
    Out.flush();
    std::_Exit(0);
  }

  [[noreturn]] void exitWithModule() {
    Out.write(Frame::Module, StringRef(print(*In.Module)));
    exit();
  }
};

} // namespace

void record(const Request &R, int FD) {
  Run This(R, FD);
  This.Out.writeRow(Frame::Start, {This.In.Machine != nullptr, //
                                   This.In.Retargeted});
  Recorder Record(*This.In.Module, This.Pipeline.Callbacks, This.Watch,
                  This.Out);
  This.Pipeline.run();
  Record.finish();
  if (verifyModule(*This.In.Module, &errs()))
    reportFatalUsageError("Broken module found after the last pass");
  This.exitWithModule();
}

void replay(const Request &R, int FD, unsigned Point, bool After) {
  Run This(R, FD);
  if (!After && Point == 0)
    This.exitWithModule();
  (After ? This.Watch.OnEnd : This.Watch.OnBegin) = [&](const Step &S) {
    if ((After ? This.Watch.ended() : S.Ordinal) == Point)
      This.exitWithModule();
  };
  This.Pipeline.run();
  reportFatalUsageError("the pipeline took another course when run again");
}

void remarks(const Request &R, int FD, unsigned Count) {
  Run This(R, FD);
  logRemarks(This.In.Context, This.Watch, This.Out);
  This.Watch.OnBegin = [&](const Step &) {
    if (This.Watch.ended() >= Count)
      This.exit();
  };
  This.Pipeline.run();
  This.exit();
}

} // namespace px
