#include "observe/LegacyProbes.h"
#include "driver/Failures.h"
#include "driver/PrivateMembers.h"

#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/CallGraphSCCPass.h"
#include "llvm/Analysis/IVUsers.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopPass.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"

using namespace llvm;

namespace px {
namespace {

using Signal = std::function<void(Step)>;

template <typename Kind> struct Probe : Kind {
  static inline char ID;
  Signal Tell;

  explicit Probe(Signal Tell) : Kind(ID), Tell(std::move(Tell)) {}
  StringRef getPassName() const override { return "Probe"; }
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
  }

  bool tell(Scope Level, ArrayRef<Function *> Functions = {},
            const Loop *L = nullptr) {
    Step Unit;
    Unit.Level = Level;
    Unit.Loop = L;
    Unit.Functions.append(Functions.begin(), Functions.end());
    Tell(std::move(Unit));
    return false;
  }
};

struct ModuleProbe : Probe<ModulePass> {
  using Probe::Probe;
  bool runOnModule(Module &) override { return tell(Scope::Module); }
};

struct FunctionProbe : Probe<FunctionPass> {
  using Probe::Probe;
  bool runOnFunction(Function &F) override { return tell(Scope::Function, &F); }
};

struct LoopProbe : Probe<LoopPass> {
  using Probe::Probe;
  bool runOnLoop(Loop *L, LPPassManager &) override {
    return tell(Scope::Loop, L->getHeader()->getParent(), L);
  }
};

/// Only the back ends of GPUs have a manager of SCCs.
struct SCCProbe : Probe<CallGraphSCCPass> {
  using Probe::Probe;
  bool runOnSCC(CallGraphSCC &SCC) override {
    SmallVector<Function *> Functions;
    for (CallGraphNode *Node : SCC)
      if (Function *F = Node->getFunction(); F && !F->isDeclaration())
        Functions.push_back(F);
    return !Functions.empty() && tell(Scope::CGSCC, Functions);
  }
};

/// Null for a manager of regions, whose passes together count as one step.
Pass *probeFor(PMDataManager &Manager, Signal Tell) {
  Pass *P = nullptr;
  switch (Manager.getPassManagerType()) {
  case PMT_ModulePassManager:
    P = new ModuleProbe(Tell);
    break;
  case PMT_FunctionPassManager:
    P = new FunctionProbe(Tell);
    break;
  case PMT_LoopPassManager:
    P = new LoopProbe(Tell);
    break;
  case PMT_CallGraphPassManager:
    P = new SCCProbe(Tell);
    break;
  default:
    return nullptr;
  }
  P->setResolver(new AnalysisResolver(Manager));
  return P;
}

} // namespace

struct LegacyProbes::Subject {
  const Pass &P;
  std::string Name, ClassName;
  bool IsAnalysis = false, IsMachine = false;

  explicit Subject(const Pass &P) : P(P), ClassName(P.getPassName()) {
    const PassInfo *Info = Pass::lookupPassInfo(P.getPassID());
    Name = Info ? Info->getPassArgument().str() : P.getPassName().lower();
    replace(Name, ' ', '-');
    // These two change the function as they go, which makes them steps.
    IsAnalysis = Info && Info->isAnalysis() && Name != "liveintervals" &&
                 Name != "livedebugvars";
    // There is no RTTI to go by. Every MachineFunctionPass declares these two.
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
  auto *Last = new ModuleProbe([this](Step) {
    if (OnLast)
      OnLast();
  });
  Passes.add(Last);
  PMDataManager &Outermost = Last->getResolver()->getPMDataManager();
  passesOf(Outermost).pop_back();
  surround(Outermost);
  passesOf(Outermost).push_back(Last);
  Context.setOptPassGate(*this);
}

void LegacyProbes::surround(PMDataManager &Manager) {
  SmallVector<Pass *> Scheduled(std::move(passesOf(Manager)));
  passesOf(Manager).clear();
  for (Pass *P : Scheduled) {
    Pass *Before = nullptr;
    PMDataManager *Inner = P->getAsPMDataManager();
    if (Inner && Inner->getPassManagerType() != PMT_RegionPassManager)
      surround(*Inner);
    else if (P->getPassName() != "Free MachineFunction" &&
             P->getPassName() != "DummyCGSCCPass")
      Before =
          probeFor(Manager, [this, Own = std::make_shared<Subject>(*P)](
                                Step Unit) { before(*Own, std::move(Unit)); });
    if (Before)
      passesOf(Manager).append(
          {Before, P, probeFor(Manager, [this](Step) { after(); })});
    else
      passesOf(Manager).push_back(P);
  }
}

void LegacyProbes::before(const Subject &Pass, Step Unit) {
  // A pass that deletes its loop is not followed by its probe.
  after();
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

void LegacyProbes::after() {
  const Subject *Pass = std::exchange(Running, nullptr);
  if (!Pass)
    return;
  if (Pass->IsAnalysis)
    return Steps.AfterAnalysis.call(Pass->Name);
  Steps.AfterPass.call();
  Steps.end();
}

/// LLVM itself checks this only when it is built with assertions.
void LegacyProbes::checkStage(const Subject &Pass, Function &F) const {
  const MachineFunctionProperties &Has =
      MMI.getOrCreateMachineFunction(F).getProperties();
  MachineFunctionProperties Lacks = requiredPropertiesOf(Pass.P);
  if (Has.verifyRequiredProperties(Lacks))
    return;
  std::string Names;
  raw_string_ostream Out(Names);
  Lacks.reset(Has).print(Out);
  fail(Cause::WrongStage, "the function lacks the properties " + Names, Names);
}

bool LegacyProbes::shouldRunPass(StringRef Name, StringRef Unit) const {
  if (!Running || Running->IsAnalysis)
    return true;
  Step &S = *Steps.current();
  OptPassGate &Flags = getGlobalPassGate();
  bool Runs = !Steps.isToBeSkipped() &&
              (!Flags.isEnabled() || Flags.shouldRunPass(Name, Unit));
  S.IsOptional = true;
  S.IsSkipped = !Runs || any_of(S.Functions, [](Value *F) {
    return cast<Function>(F)->hasOptNone();
  });
  return Runs;
}

} // namespace px
