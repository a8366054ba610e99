#include "ir/CallGraphWalk.h"
#include "ir/Reading.h"
#include "ir/RunningPass.h"

#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/PassInstrumentation.h"

using namespace llvm;

namespace px {

/// The call graph, while function passes are running within a walk of it.
static LazyCallGraph *WalkedGraph = nullptr;

void followCallGraphWalk(PassInstrumentationCallbacks &Callbacks) {
  Callbacks.registerBeforeNonSkippedPassCallback([](StringRef Class, Any IR) {
    if (Class == CGSCCToFunctionPassAdaptor::name())
      WalkedGraph =
          &any_cast<const LazyCallGraph::SCC *>(IR)->begin()->getGraph();
  });
  auto Leave = [](StringRef Class, auto &&...) {
    if (Class == CGSCCToFunctionPassAdaptor::name())
      WalkedGraph = nullptr;
  };
  Callbacks.registerAfterPassCallback(Leave);
  Callbacks.registerAfterPassInvalidatedCallback(Leave);
}

void requireReachableInWalk(Value &V, Function &F) {
  LazyCallGraph::Node *From = WalkedGraph ? WalkedGraph->lookup(F) : nullptr;
  if (!From || !isa<Constant>(V))
    return;
  LazyCallGraph::RefSCC *Caller = WalkedGraph->lookupRefSCC(*From);
  SmallVector<Constant *> Pending = {cast<Constant>(&V)};
  SmallPtrSet<Constant *, 8> Seen = {Pending[0]};
  // Collect the functions first, since no exception may pass through LLVM's
  // frames.
  SmallVector<Function *> Referred;
  LazyCallGraph::visitReferences(
      Pending, Seen, [&](Function &Target) { Referred.push_back(&Target); });
  for (Function *Target : Referred) {
    LazyCallGraph::Node *To = WalkedGraph->lookup(*Target);
    LazyCallGraph::RefSCC *Callee =
        To ? WalkedGraph->lookupRefSCC(*To) : nullptr;
    if (!Callee || (Callee != Caller && !Caller->isAncestorOf(*Callee)))
      require(
          false,
          "LLVM is walking its call graph, as in default<O2> or cgscc(...), "
          "so a function pass cannot make " +
              spelled(F) + " refer to " + spelled(*Target) +
              ", which it did not lead to before. Write a px.module_pass.");
  }
}

} // namespace px
