#include "driver/ToolCompilation.h"
#include "driver/ToolOptions.h"

using namespace llvm;

namespace px {

/// Sets the request's options, and returns the part of it that is for the
/// optimiser.
static Request forOptimizer(const Request &R) {
  configure(R);
  Request OptimizerPart = R;
  if (R.IsMIR)
    OptimizerPart.IR = OptimizerPart.Pipeline = OptimizerPart.CPU =
        OptimizerPart.Features = "";
  return OptimizerPart;
}

OptimizerSetUp::OptimizerSetUp(const Request &R)
    : OptimizerRequest(forOptimizer(R)), In(OptimizerRequest),
      Passes(OptimizerRequest, In) {}

ToolCompilation::ToolCompilation(const Request &R)
    : OptimizerSetUp(R), Compilation(Passes.Callbacks, R) {
  if (R.IsMIR)
    Back = &backendFor(R.IR);
}

CodeGenerator &ToolCompilation::backendFor(StringRef Text) {
  if (In.HasCompilersMachine)
    return CompilersBackend.emplace(*In.Module, *In.Machine);
  return *Llc.emplace(R, Text).Generator;
}

TargetLibraryInfoImpl ToolCompilation::library() {
  TargetLibraryInfoImpl Library = Compilation::library();
  applyLibraryOptions(Library);
  return Library;
}

void ToolCompilation::run() {
  if (!R.IsMIR) {
    beginOptimizer(*In.Module, {bool(In.Machine), In.Retargeted});
    Passes.run();
    return endOptimizer(/*BackendVerifies=*/!In.HasCompilersMachine);
  }
  OnStart.call({/*HasTarget=*/true, In.Retargeted});
  Steps.BeforeStage.call(Back->Module, &Back->machineCode());
  if (R.CodegenLevel >= 0) {
    if (OnFinal)
      OnFinal(printModule());
    return OnEnd(Back->assembly(Steps, /*Verify=*/true));
  }
  std::string Written = Back->runPasses(Steps, R.Pipeline);
  if (OnFinal)
    OnFinal(Written);
  OnEnd("");
}

} // namespace px
