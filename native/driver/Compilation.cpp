#include "driver/Compilation.h"

#include "llvm/IR/Verifier.h"

using namespace llvm;

namespace px {

static Request forOptimizer(const Request &R) {
  configure(R);
  Request Own = R;
  if (R.IsMIR)
    Own.IR = Own.Pipeline = Own.CPU = Own.Features = "";
  return Own;
}

Compilation::Compilation(const Request &R)
    : R(R), OptimizerRequest(forOptimizer(R)), In(OptimizerRequest),
      Passes(OptimizerRequest, In), Steps(Passes.Callbacks, R) {
  if (R.IsMIR)
    Back.emplace(R, R.IR);
}

void verifyResult(const Module &M) {
  if (verifyModule(M, &errs()))
    fail(Cause::BrokenIR, "Broken module found after the last pass");
}

std::string Compilation::run(function_ref<void(StringRef)> OnFinal) {
  bool WritesAssembly = R.CodegenLevel >= 0;
  if (!R.IsMIR) {
    Steps.BeforeStage.call(*In.Module, nullptr);
    Passes.run();
    Steps.AfterStage.call();
    if (!OnFinal && !WritesAssembly)
      return "";
    verifyResult(*In.Module);
    std::string Optimised = printModule();
    if (OnFinal)
      OnFinal(Optimised);
    if (!WritesAssembly)
      return "";
    Back.emplace(R, Optimised);
  }
  Steps.BeforeStage.call(*Back->Module, &Back->machineCode());
  if (R.IsMIR && WritesAssembly && OnFinal)
    OnFinal(printModule());
  std::string Written = Back->run(Steps);
  if (WritesAssembly)
    return Written;
  if (OnFinal)
    OnFinal(Written);
  return "";
}

} // namespace px
