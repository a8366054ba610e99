// A pass plugin for the tests, which is wrong: it promises that adding 100
// never overflows. That does no harm until a later pass relies on it.
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

struct PromisePass : PassInfoMixin<PromisePass> {
  static bool isRequired() { return IS_REQUIRED; }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (Instruction &I : instructions(F))
      if (match(&I, m_Add(m_Value(), m_SpecificInt(100))))
        I.setHasNoSignedWrap();
    return PreservedAnalyses::none();
  }
};

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(createModuleToFunctionPassAdaptor(PromisePass()));
      });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Promises", "1", registerPasses};
}
