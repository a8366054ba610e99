// A pass that crashes on a function that calls crash_by_segv, or the like.
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

// Exported, and next to the local functions, which must not get its name.
extern "C" void innocentNeighbour() {}

static void writeToNull(volatile int *Nowhere) { *Nowhere = 1; }
static void giveUp() { abort(); }
static void trap() { __builtin_trap(); }
static int pong(int Depth);
static int ping(int Depth) { return Depth < 0 ? 0 : pong(Depth + 1) + 1; }
static int pong(int Depth) { return ping(Depth) + 1; }

namespace {

struct CrashPass : PassInfoMixin<CrashPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I)) {
        StringRef Callee = Call->getCalledOperand()->getName();
        if (Callee == "crash_by_segv")
          writeToNull(nullptr);
        if (Callee == "crash_by_other_segv")
          *static_cast<volatile int *>(nullptr) = 1;
        if (Callee == "crash_by_abort")
          giveUp();
        if (Callee == "crash_by_trap")
          trap();
        if (Callee == "crash_by_overflow")
          ping(0);
      }
    return PreservedAnalyses::all();
  }
};

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &Passes, auto) {
        if (Name == "crash")
          Passes.addPass(CrashPass());
        return Name == "crash";
      });
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(CrashPass());
      });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Crashes", "1", registerPasses};
}
