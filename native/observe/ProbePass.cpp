#include "observe/ProbePass.h"

#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/CallGraphSCCPass.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopPass.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace px {
namespace {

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

} // namespace

Pass *moduleProbe(ProbeCallback Callback) { return new ModuleProbe(Callback); }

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

} // namespace px
