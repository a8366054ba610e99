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

/// What a probe calls, with the unit that it was run on.
using ProbeCallback = std::function<void(Step)>;

/// A pass that changes nothing, and reports each unit that it is run on.
template <typename Kind> struct Probe : Kind {
  static inline char ID;
  ProbeCallback Callback;

  explicit Probe(ProbeCallback Callback)
      : Kind(ID), Callback(std::move(Callback)) {}
  StringRef getPassName() const override { return "Probe"; }
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
  }

  bool report(Scope Level, ArrayRef<Function *> Functions = {},
              const Loop *L = nullptr) {
    Step Unit;
    Unit.Level = Level;
    Unit.Loop = L;
    Unit.Functions.append(Functions.begin(), Functions.end());
    Callback(std::move(Unit));
    return false;
  }
};

struct ModuleProbe : Probe<ModulePass> {
  using Probe::Probe;
  bool runOnModule(Module &) override { return report(Scope::Module); }
};

struct FunctionProbe : Probe<FunctionPass> {
  using Probe::Probe;
  bool runOnFunction(Function &F) override {
    return report(Scope::Function, &F);
  }
};

struct LoopProbe : Probe<LoopPass> {
  using Probe::Probe;
  bool runOnLoop(Loop *L, LPPassManager &) override {
    return report(Scope::Loop, L->getHeader()->getParent(), L);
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
    return !Functions.empty() && report(Scope::CGSCC, Functions);
  }
};

/// Returns a new probe of the kind that Manager runs. Returns null for a
/// manager of regions, whose passes together count as one step.
Pass *probeFor(PMDataManager &Manager, ProbeCallback Callback) {
  Pass *P = nullptr;
  switch (Manager.getPassManagerType()) {
  case PMT_ModulePassManager:
    P = new ModuleProbe(Callback);
    break;
  case PMT_FunctionPassManager:
    P = new FunctionProbe(Callback);
    break;
  case PMT_LoopPassManager:
    P = new LoopProbe(Callback);
    break;
  case PMT_CallGraphPassManager:
    P = new SCCProbe(Callback);
    break;
  default:
    return nullptr;
  }
  P->setResolver(new AnalysisResolver(Manager));
  return P;
}

} // namespace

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
