#include "Probes.h"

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

  bool tell(Scope Level, Function *F = nullptr, BasicBlock *Header = nullptr) {
    Step Unit;
    Unit.Level = Level;
    Unit.Header = Header;
    if (F)
      Unit.Functions.emplace_back(F);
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
    return tell(Scope::Loop, L->getHeader()->getParent(), L->getHeader());
  }
};

/// Null for a manager of SCCs or regions, which only GPUs' back ends have.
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
  default:
    return nullptr;
  }
  P->setResolver(new AnalysisResolver(Manager));
  return P;
}

struct Contents : PMDataManager {
  static auto &of(PMDataManager &Manager) {
    return Manager.*&Contents::PassVector;
  }
};

struct Needs : MachineFunctionPass {
  static MachineFunctionProperties of(const Pass &P) {
    return (static_cast<const MachineFunctionPass &>(P).*
            &Needs::getRequiredProperties)();
  }
};

} // namespace

struct Probes::Subject {
  const Pass &P;
  std::string Name;
  bool IsAnalysis = false, IsMachine = false;

  explicit Subject(const Pass &P) : P(P) {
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

Probes::Probes(legacy::PassManager &Passes, MachineModuleInfo &MMI,
               Steps &Watch, LLVMContext &Context, bool CheckStages)
    : MMI(MMI), Watch(Watch), CheckStages(CheckStages) {
  auto *Last = new ModuleProbe([this](Step) {
    if (OnLast)
      OnLast();
  });
  Passes.add(Last);
  PMDataManager &Outermost = Last->getResolver()->getPMDataManager();
  Contents::of(Outermost).pop_back();
  surround(Outermost);
  Contents::of(Outermost).push_back(Last);
  Context.setOptPassGate(*this);
}

void Probes::surround(PMDataManager &Manager) {
  for (Pass *P : std::exchange(Contents::of(Manager), {})) {
    Pass *Before = nullptr;
    PMDataManager *Inner = P->getAsPMDataManager();
    if (Inner && Inner->getPassManagerType() != PMT_RegionPassManager)
      surround(*Inner);
    else if (P->getPassName() != "Free MachineFunction")
      Before =
          probeFor(Manager, [this, Own = std::make_shared<Subject>(*P)](
                                Step Unit) { before(*Own, std::move(Unit)); });
    if (Before)
      Contents::of(Manager).append(
          {Before, P, probeFor(Manager, [this](Step) { after(); })});
    else
      Contents::of(Manager).push_back(P);
  }
}

void Probes::before(const Subject &Pass, Step Unit) {
  // A pass that deletes its loop is not followed by its probe.
  after();
  Running = &Pass;
  if (Pass.IsAnalysis) {
    if (Watch.OnAnalysis)
      Watch.OnAnalysis(Pass.Name, /*Ends=*/false);
    return;
  }
  auto *F =
      Unit.Functions.empty() ? nullptr : cast<Function>(Unit.Functions[0]);
  // LLVM generates no code for these, and so its machine passes return at once.
  if (Pass.IsMachine && F && F->hasAvailableExternallyLinkage()) {
    Running = nullptr;
    return;
  }
  Unit.ClassName = Pass.P.getPassName();
  Unit.BackendName = Pass.Name;
  if (Pass.IsMachine)
    Unit.Level = Scope::Machine;
  Watch.begin(std::move(Unit));
  if (CheckStages && Pass.IsMachine && F)
    checkStage(Pass, *F);
}

void Probes::after() {
  if (const Subject *Pass = std::exchange(Running, nullptr);
      Pass && !Pass->IsAnalysis)
    Watch.end();
  else if (Pass && Watch.OnAnalysis)
    Watch.OnAnalysis(Pass->Name, /*Ends=*/true);
}

/// LLVM itself checks this only when it is built with assertions.
void Probes::checkStage(const Subject &Pass, Function &F) const {
  const MachineFunctionProperties &Has =
      MMI.getOrCreateMachineFunction(F).getProperties();
  MachineFunctionProperties Lacks = Needs::of(Pass.P);
  if (Has.verifyRequiredProperties(Lacks))
    return;
  std::string Message = "wrong stage: ";
  raw_string_ostream Out(Message);
  Lacks.reset(Has).print(Out);
  reportFatalUsageError(StringRef(Message));
}

bool Probes::shouldRunPass(StringRef Name, StringRef Unit) const {
  if (!Running || Running->IsAnalysis)
    return true;
  Step &S = Watch.current();
  OptPassGate &Flags = getGlobalPassGate();
  bool Runs = !Watch.isToBeSkipped() &&
              (!Flags.isEnabled() || Flags.shouldRunPass(Name, Unit));
  S.Optional = true;
  S.Skipped = !Runs || any_of(S.Functions, [](Value *F) {
    return cast<Function>(F)->hasOptNone();
  });
  return Runs;
}

} // namespace px
