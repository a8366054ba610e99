#include "observe/DeadFunctionWatcher.h"

#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace px {

static void registerWith(PassInstrumentationCallbacks &Callbacks,
                         StepTracker &Steps, DeadFunctions &Dead,
                         std::shared_ptr<Module *> CurrentModule) {
  // Dropping a function's analyses is the one sign that it has been deleted.
  Callbacks.registerAnalysesClearedCallback(
      [&Steps, &Dead, CurrentModule](StringRef Name) {
        if (!Steps.current() || Steps.current()->Level != Scope::CGSCC)
          return;
        auto AddIfDead = [&](Function *F) {
          if (F && F->isDiscardableIfUnused() && F->hasZeroLiveUses())
            Dead.add(*F);
        };
        if (!Name.empty())
          return AddIfDead((*CurrentModule)->getFunction(Name));
        // Of those with no name, the dead are the ones whose code has gone.
        for (Function &F : **CurrentModule)
          if (!F.hasName() &&
              (F.empty() || isa<UnreachableInst>(F.front().front())))
            AddIfDead(&F);
      });
  Callbacks.registerAfterPassCallback([&Dead](StringRef Class, auto &&...) {
    if (Class == ModuleToPostOrderCGSCCPassAdaptor::name())
      Dead.clear();
  });
}

void watchForDeadFunctions(StepTracker &Steps, DeadFunctions &Dead) {
  auto CurrentModule = std::make_shared<Module *>();
  Steps.BeforeStage.add(
      [CurrentModule](Module &M, MachineModuleInfo *) { *CurrentModule = &M; });
  Steps.withCallbacks(
      [&Steps, &Dead, CurrentModule](PassInstrumentationCallbacks &Callbacks) {
        registerWith(Callbacks, Steps, Dead, CurrentModule);
      });
}

} // namespace px
