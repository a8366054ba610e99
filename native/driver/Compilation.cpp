#include "driver/Compilation.h"
#include "driver/Failures.h"
#include "record/Handover.h"
#include "record/PrintedText.h"

#include "llvm/IR/Verifier.h"

using namespace llvm;

namespace px {

void verifyResult(const Module &M) {
  if (verifyModule(M, &errs()))
    fail(Cause::BrokenIR, "Broken module found after the last pass");
}

std::string Compilation::printModule() {
  return Back ? Back->print() : print(*Optimised);
}

TargetLibraryInfoImpl Compilation::library() {
  return TargetLibraryInfoImpl(module().getTargetTriple(),
                               machine() ? machine()->Options.VecLib
                                         : VectorLibrary::NoLibrary);
}

void Compilation::beginOptimizer(Module &M, StartRow Start) {
  Optimised = &M;
  OnStart.call(Start);
  Steps.BeforeStage.call(M, nullptr);
}

std::string Compilation::leaveModule(StringRef StepName) {
  Steps.BeforeLeaving.call();
  Steps.beginLinkStep(StepName);
  Handover State;
  Steps.transfer(State);
  Optimised = nullptr;
  return State.takeSaved();
}

void Compilation::resume(StringRef Saved) {
  Handover State(Saved);
  Steps.transfer(State);
}

void Compilation::enterModule(Module &M) {
  Steps.stopPass();
  Optimised = &M;
  Steps.BeforeStage.call(M, nullptr);
  Steps.end();
}

void Compilation::endLinkStep() {
  Steps.stopPass();
  Steps.end();
}

void Compilation::endOptimizer(bool BackendVerifies) {
  Steps.AfterStage.call();
  bool WritesAssembly = R.CodegenLevel >= 0;
  if (!OnFinal && !WritesAssembly)
    return OnEnd("");
  verifyResult(*Optimised);
  std::string Text = printModule();
  if (OnFinal)
    OnFinal(Text);
  if (!WritesAssembly)
    return OnEnd("");
  Back = &backendFor(Text);
  Steps.BeforeStage.call(Back->Module, &Back->machineCode());
  OnEnd(Back->assembly(Steps, BackendVerifies));
}

} // namespace px
