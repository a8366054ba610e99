// A pass plugin for the tests. It turns a multiplication by FACTOR into a
// shift, and claims to have changed nothing.
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

#include <thread>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

cl::opt<bool> Loud("shift-loudly");

struct ShiftPass : PassInfoMixin<ShiftPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (BasicBlock &Block : F)
      for (Instruction &I : make_early_inc_range(Block))
        if (Value *X; match(&I, m_Mul(m_Value(X), m_SpecificInt(FACTOR)))) {
          Value *Shift = IRBuilder<>(&I).CreateShl(X, Log2_32(FACTOR), "shift");
          I.replaceAllUsesWith(Shift);
          I.eraseFromParent();
          if (Loud)
            errs() << "shifted\n";
        }
    return PreservedAnalyses::all();
  }
};

// Stands still, so that the time that it takes is known from below.
struct NapAnalysis : AnalysisInfoMixin<NapAnalysis> {
  static inline AnalysisKey Key;
  struct Result {};
  Result run(Module &, ModuleAnalysisManager &) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return {};
  }
};

struct NapPass : PassInfoMixin<NapPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    Analyses.getResult<NapAnalysis>(M);
    return PreservedAnalyses::all();
  }
};

template <typename Pass, typename Manager>
bool offer(bool IsNamed, Manager &Passes) {
  if (IsNamed)
    Passes.addPass(Pass());
  return IsNamed;
}

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &Passes, auto) {
        return offer<ShiftPass>(Name == "shift-not-times", Passes);
      });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, auto) {
        return offer<NapPass>(Name == "nap", Passes);
      });
  Builder.registerAnalysisRegistrationCallback(
      [](ModuleAnalysisManager &Analyses) {
        Analyses.registerPass([] { return NapAnalysis(); });
      });
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(createModuleToFunctionPassAdaptor(ShiftPass()));
      });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Shift", "1", registerPasses};
}
