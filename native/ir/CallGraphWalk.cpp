#include "ir/CallGraphWalk.h"
#include "ir/Reading.h"
#include "ir/RunningPass.h"

#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/PassInstrumentation.h"

using namespace llvm;

namespace px {

/// Set while function passes run within the walk.
static LazyCallGraph *Walked = nullptr;

void followCallGraphWalk(PassInstrumentationCallbacks &Callbacks) {
  Callbacks.registerBeforeNonSkippedPassCallback([](StringRef Class, Any IR) {
    if (Class == CGSCCToFunctionPassAdaptor::name())
      Walked = &any_cast<const LazyCallGraph::SCC *>(IR)->begin()->getGraph();
  });
  auto Leave = [](StringRef Class, auto &&...) {
    if (Class == CGSCCToFunctionPassAdaptor::name())
      Walked = nullptr;
  };
  Callbacks.registerAfterPassCallback(Leave);
  Callbacks.registerAfterPassInvalidatedCallback(Leave);
}

void requireReachableInWalk(Value &V, Function &F) {
  LazyCallGraph::Node *From = Walked ? Walked->lookup(F) : nullptr;
  if (!From || !isa<Constant>(V))
    return;
  LazyCallGraph::RefSCC *Caller = Walked->lookupRefSCC(*From);
  SmallVector<Constant *> Pending = {cast<Constant>(&V)};
  SmallPtrSet<Constant *, 8> Seen = {Pending[0]};
  // Collected first, since nothing may be thrown through LLVM's frames.
  SmallVector<Function *> Referred;
  LazyCallGraph::visitReferences(
      Pending, Seen, [&](Function &Target) { Referred.push_back(&Target); });
  for (Function *Target : Referred) {
    LazyCallGraph::Node *To = Walked->lookup(*Target);
    LazyCallGraph::RefSCC *Callee = To ? Walked->lookupRefSCC(*To) : nullptr;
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
