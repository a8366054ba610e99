#include "Steps.h"

#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace px {

bool Steps::isStructure(StringRef ClassName) {
  StringRef Bare = ClassName.substr(0, ClassName.find('<'));
  return Bare.ends_with("PassManager") || Bare.ends_with("PassAdaptor") ||
         Bare == "DevirtSCCRepeatedPass" || Bare == "ModuleInlinerWrapperPass";
}

Steps::Steps(PassInstrumentationCallbacks &Callbacks,
             const std::set<unsigned> &Skip)
    : Callbacks(Callbacks), Skip(Skip) {
  // LLVM asks this only about the passes that it does not require.
  Callbacks.registerShouldRunOptionalPassCallback([this](StringRef Name, Any) {
    WasAsked = !isStructure(Name);
    return !WasAsked || !isToBeSkipped();
  });
  Callbacks.registerBeforeNonSkippedPassCallback(
      [this](StringRef Name, Any IR) { begin(Name, IR, false); });
  Callbacks.registerBeforeSkippedPassCallback([this](StringRef Name, Any IR) {
    begin(Name, IR, true);
    end(Name, nullptr);
  });
  Callbacks.registerAfterPassCallback(
      [this](StringRef Name, Any IR, const PreservedAnalyses &Preserved) {
        auto *L = any_cast<const Loop *>(&IR);
        if (L && !isStructure(Name) && Preserved.areAllPreserved())
          current().IdleLoop = *L;
        end(Name, &IR);
      });
  // The pass deleted its loop or SCC.
  Callbacks.registerAfterPassInvalidatedCallback(
      [this](StringRef Name, const PreservedAnalyses &) {
        end(Name, nullptr);
      });
}

static void addMembers(Step &S, const Any &IR) {
  if (auto *SCC = any_cast<const LazyCallGraph::SCC *>(&IR))
    for (LazyCallGraph::Node &Node : **SCC)
      if (!is_contained(S.Functions, &Node.getFunction()))
        S.Functions.emplace_back(&Node.getFunction());
}

void Steps::begin(StringRef ClassName, const Any &IR, bool Skipped) {
  if (isStructure(ClassName))
    return;
  Step S;
  S.ClassName = ClassName;
  S.Skipped = Skipped;
  S.Optional = std::exchange(WasAsked, false);
  if (auto *F = any_cast<const Function *>(&IR)) {
    S.Level = Scope::Function;
    S.Functions.emplace_back(const_cast<Function *>(*F));
  } else if (auto *L = any_cast<const Loop *>(&IR)) {
    S.Level = Scope::Loop;
    S.Header = (*L)->getHeader();
    S.Functions.emplace_back((*L)->getHeader()->getParent());
  } else if (any_cast<const LazyCallGraph::SCC *>(&IR)) {
    S.Level = Scope::CGSCC;
    addMembers(S, IR);
  }
  begin(std::move(S));
}

void Steps::begin(Step S) {
  S.Ordinal = Begun++;
  Running.push_back(std::move(S));
  if (OnBegin)
    OnBegin(current());
}

void Steps::end(StringRef ClassName, const Any *IR) {
  if (isStructure(ClassName))
    return;
  // A pass may put a new function in the place of one in its SCC.
  if (IR)
    addMembers(Running.back(), *IR);
  end();
}

void Steps::end() {
  if (OnEnd)
    OnEnd(Running.back());
  Running.pop_back();
  ++Ended;
}

std::string Steps::nameOf(StringRef ClassName) const {
  StringRef Rest = ClassName;
  bool Requires = Rest.consume_front("RequireAnalysisPass<");
  if (Requires || Rest.consume_front("InvalidateAnalysisPass<")) {
    Rest.consume_front("llvm::");
    StringRef Analysis = Rest.drop_back().split(',').first;
    return (Requires ? "require<" : "invalidate<") + nameOf(Analysis) + ">";
  }
  StringRef Name = Callbacks.getPassNameForClassName(ClassName);
  return (Name.empty() ? ClassName : Name).str();
}

} // namespace px
