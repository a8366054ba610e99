#include "observe/LegacyProbes.h"
#include "driver/Failures.h"
#include "driver/PrivateMembers.h"
#include "observe/ProbePass.h"

#include "llvm/Analysis/IVUsers.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"

using namespace llvm;

namespace px {

/// One of the back end's passes, between two probes.
struct LegacyProbes::ProbedPass {
  const Pass &P;
  std::string Name, ClassName;
  bool IsAnalysis = false, IsMachine = false;

  explicit ProbedPass(const Pass &P) : P(P), ClassName(P.getPassName()) {
    const PassInfo *Info = Pass::lookupPassInfo(P.getPassID());
    Name = Info ? Info->getPassArgument().str() : P.getPassName().lower();
    replace(Name, ' ', '-');
    // These two change the function as they go, which makes them steps.
    IsAnalysis = Info && Info->isAnalysis() && Name != "liveintervals" &&
                 Name != "livedebugvars";
    // Without RTTI, a MachineFunctionPass is recognised by two analyses that
    // every one of them requires or preserves.
    AnalysisUsage Usage;
    P.getAnalysisUsage(Usage);
    IsMachine =
        is_contained(Usage.getRequiredSet(),
                     &MachineModuleInfoWrapperPass::ID) &&
        (P.getPassKind() == PT_Module ||
         is_contained(Usage.getPreservedSet(), &IVUsersWrapperPass::ID));
  }
};

LegacyProbes::LegacyProbes(legacy::PassManager &Passes, MachineModuleInfo &MMI,
                           StepTracker &Steps, LLVMContext &Context,
                           bool CheckStages)
    : MMI(MMI), Steps(Steps), CheckStages(CheckStages) {
  Pass *Last = moduleProbe([this](Step) {
    if (OnLast)
      OnLast();
  });
  Passes.add(Last);
  PMDataManager &Outermost = Last->getResolver()->getPMDataManager();
  passesOf(Outermost).pop_back();
  insertProbes(Outermost);
  passesOf(Outermost).push_back(Last);
  Context.setOptPassGate(*this);
}

/// Puts a probe before and after each pass of a manager and its inner managers.
void LegacyProbes::insertProbes(PMDataManager &Manager) {
  SmallVector<Pass *> Scheduled(std::move(passesOf(Manager)));
  passesOf(Manager).clear();
  for (Pass *P : Scheduled) {
    Pass *Before = nullptr;
    PMDataManager *Inner = P->getAsPMDataManager();
    if (Inner && Inner->getPassManagerType() != PMT_RegionPassManager)
      insertProbes(*Inner);
    else if (P->getPassName() != "Free MachineFunction" &&
             P->getPassName() != "DummyCGSCCPass")
      Before = probeFor(
          Manager, [this, Probed = std::make_shared<ProbedPass>(*P)](
                       Step Unit) { beginPass(*Probed, std::move(Unit)); });
    if (Before)
      passesOf(Manager).append(
          {Before, P, probeFor(Manager, [this](Step) { endPass(); })});
    else
      passesOf(Manager).push_back(P);
  }
}

void LegacyProbes::beginPass(const ProbedPass &Pass, Step Unit) {
  // A pass that deletes its loop is not followed by its probe.
  endPass();
  if (Pass.IsAnalysis && Steps.isPaused())
    return;
  Running = &Pass;
  if (Pass.IsAnalysis)
    return Steps.BeforeAnalysis.call(Pass.Name);
  auto *F =
      Unit.Functions.empty() ? nullptr : cast<Function>(Unit.Functions[0]);
  // LLVM generates no code for these, and so its machine passes return at once.
  if (Pass.IsMachine && F && F->hasAvailableExternallyLinkage()) {
    Running = nullptr;
    return;
  }
  Unit.Name = Pass.Name;
  Unit.ClassName = Pass.ClassName;
  if (Pass.IsMachine)
    Unit.Level = Scope::Machine;
  Steps.begin(std::move(Unit));
  if (CheckStages && Pass.IsMachine && F)
    checkStage(Pass, *F);
}

void LegacyProbes::endPass() {
  const ProbedPass *Pass = std::exchange(Running, nullptr);
  if (!Pass)
    return;
  if (Pass->IsAnalysis)
    return Steps.AfterAnalysis.call(Pass->Name);
  Steps.stopPass();
  Steps.end();
}

/// Fails unless the function has the properties that the pass requires. LLVM
/// itself checks this only when it is built with assertions.
void LegacyProbes::checkStage(const ProbedPass &Pass, Function &F) const {
  const MachineFunctionProperties &Present =
      MMI.getOrCreateMachineFunction(F).getProperties();
  MachineFunctionProperties Required = requiredPropertiesOf(Pass.P);
  if (Present.verifyRequiredProperties(Required))
    return;
  std::string Names;
  raw_string_ostream Out(Names);
  Required.reset(Present).print(Out);
  fail(Cause::WrongStage, "the function lacks the properties " + Names, Names);
}

bool LegacyProbes::shouldRunPass(StringRef Name, StringRef Unit) const {
  if (!Running || Running->IsAnalysis)
    return true;
  Step &S = *Steps.current();
  OptPassGate &Flags = getGlobalPassGate();
  bool Runs = !(S.IsFollowed && Steps.isToBeSkipped()) &&
              (!Flags.isEnabled() || Flags.shouldRunPass(Name, Unit));
  S.IsOptional = true;
  S.IsSkipped = !Runs || any_of(S.Functions, [](Value *F) {
    return cast<Function>(F)->hasOptNone();
  });
  return Runs;
}

} // namespace px
