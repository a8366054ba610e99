#include "observe/StepTracker.h"
#include "record/Invariant.h"

#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace px {

StepTracker::StepTracker(PassInstrumentationCallbacks &Callbacks,
                         const Request &R)
    : Callbacks(Callbacks), R(R) {
  if (!R.Plugins.empty())
    PassBuilder(nullptr, {}, std::nullopt, &BuiltIn);
  // LLVM asks this only about the passes that it does not require.
  Callbacks.registerShouldRunOptionalPassCallback([this](StringRef Class, Any) {
    WasAsked = !infoOf(Class).IsStructure;
    return !WasAsked || !isToBeSkipped();
  });
  Callbacks.registerBeforeNonSkippedPassCallback(
      [this](StringRef Class, Any IR) { begin(Class, IR, false); });
  Callbacks.registerBeforeSkippedPassCallback([this](StringRef Class, Any IR) {
    begin(Class, IR, true);
    end(Class, nullptr, false);
  });

  auto StopPass = [this](StringRef Class, auto &&...) {
    if (!infoOf(Class).IsStructure)
      AfterPass.call();
  };
  Callbacks.registerAfterPassCallback(StopPass, /*ToFront=*/true);
  Callbacks.registerAfterPassInvalidatedCallback(StopPass, /*ToFront=*/true);
  Callbacks.registerAfterPassCallback(
      [this](StringRef Class, Any IR, const PreservedAnalyses &Preserved) {
        end(Class, &IR, !Preserved.areAllPreserved());
      });
  // The pass deleted its loop or SCC.
  Callbacks.registerAfterPassInvalidatedCallback(
      [this](StringRef Class, const PreservedAnalyses &) {
        end(Class, nullptr, true);
      });

  // Proxies only connect the analysis managers.
  Callbacks.registerBeforeAnalysisCallback([this](StringRef Class, Any) {
    if (const PassInfo &Info = infoOf(Class); !Info.IsStructure)
      BeforeAnalysis.call(Info.Name);
  });
  Callbacks.registerAfterAnalysisCallback(
      [this](StringRef Class, Any) {
        if (const PassInfo &Info = infoOf(Class); !Info.IsStructure)
          AfterAnalysis.call(Info.Name);
      },
      /*ToFront=*/true);
}

std::string StepTracker::nameOf(StringRef ClassName) const {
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

const StepTracker::PassInfo &StepTracker::infoOf(StringRef ClassName) {
  auto [Entry, IsNew] = Passes.try_emplace(ClassName.data());
  PassInfo &Info = Entry->second;
  if (!IsNew)
    return Info;
  Info.Name = Names.insert(nameOf(ClassName)).first->getKey();
  StringRef Bare = ClassName.substr(0, ClassName.find('<'));
  Info.IsStructure = Bare.ends_with("PassManager") ||
                     Bare.ends_with("PassAdaptor") || Bare.ends_with("Proxy") ||
                     Bare == "DevirtSCCRepeatedPass" ||
                     Bare == "ModuleInlinerWrapperPass";
  Info.IsFromPlugin =
      !R.Plugins.empty() && BuiltIn.getPassNameForClassName(ClassName).empty();
  return Info;
}

static void addMembers(Step &S, const Any &IR) {
  if (auto *SCC = any_cast<const LazyCallGraph::SCC *>(&IR))
    for (LazyCallGraph::Node &Node : **SCC)
      if (!is_contained(S.Functions, &Node.getFunction()))
        S.Functions.emplace_back(&Node.getFunction());
}

void StepTracker::begin(StringRef ClassName, const Any &IR, bool IsSkipped) {
  const PassInfo &Info = infoOf(ClassName);
  if (Info.IsStructure)
    return;
  Step S;
  S.Name = Info.Name;
  S.ClassName = ClassName;
  S.IsFromPlugin = Info.IsFromPlugin;
  S.IsSkipped = IsSkipped;
  S.Runs = !IsSkipped;
  S.IsOptional = std::exchange(WasAsked, false);
  if (auto *F = any_cast<const Function *>(&IR)) {
    S.Level = Scope::Function;
    S.Functions.emplace_back(const_cast<Function *>(*F));
  } else if (auto *L = any_cast<const Loop *>(&IR)) {
    S.Level = Scope::Loop;
    S.Loop = *L;
    S.Functions.emplace_back((*L)->getHeader()->getParent());
  } else if (any_cast<const LazyCallGraph::SCC *>(&IR)) {
    S.Level = Scope::CGSCC;
    addMembers(S, IR);
  }
  begin(std::move(S));
}

void StepTracker::begin(Step S) {
  S.Ordinal = Begun++;
  Running.push_back(std::move(S));
  BeforeStep.call(Running.back());
  if (Running.back().Runs)
    BeforePass.call();
}

void StepTracker::end(StringRef ClassName, const Any *IR, bool ClaimsChange) {
  if (infoOf(ClassName).IsStructure)
    return;
  PX_ASSERT(!Running.empty() && Running.back().ClassName == ClassName,
            "the pass that ends is the last that began");
  Running.back().ClaimsChange = ClaimsChange;
  // A pass may put a new function in the place of one in its SCC.
  if (IR)
    addMembers(Running.back(), *IR);
  end();
}

void StepTracker::end() {
  Running.back().Loop = nullptr;
  AfterStep.callInReverse(Running.back());
  Running.pop_back();
  ++Ended;
}

} // namespace px
