#include "observe/StepTracker.h"
#include "record/Handover.h"
#include "record/Invariant.h"

#include "llvm/Analysis/LazyCallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace px {

/// If the unit is an SCC, adds those of its functions that the step lacks.
static void addMembers(Step &S, const Any &IR) {
  if (auto *SCC = any_cast<const LazyCallGraph::SCC *>(&IR))
    for (LazyCallGraph::Node &Node : **SCC)
      if (!is_contained(S.Functions, &Node.getFunction()))
        S.Functions.emplace_back(&Node.getFunction());
}

/// Sets a step's level, functions and loop from the unit that its pass is
/// given.
static void setUnit(Step &S, const Any &IR) {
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
}

StepTracker::StepTracker(const Request &R) : Followed(R.Functions), R(R) {
  AfterStage.add([this] { setPaused(false); });
  // Constructing a builder fills BuiltIn with the names of LLVM's own passes.
  if (!R.Plugins.empty())
    PassBuilder(nullptr, {}, std::nullopt, &BuiltIn);
}

void StepTracker::withCallbacks(
    std::function<void(PassInstrumentationCallbacks &)> Register) {
  if (Attached)
    Register(*Attached);
  OnAttach.add(std::move(Register));
}

void StepTracker::attachTo(PassInstrumentationCallbacks &Callbacks) {
  Attached = &Callbacks;
  // LLVM asks this only about the passes that it does not require.
  Callbacks.registerShouldRunOptionalPassCallback(
      [this](StringRef Class, Any IR) {
        NextPassIsOptional = !infoOf(Class).IsStructure;
        if (!NextPassIsOptional || !isToBeSkipped())
          return true;
        Step Unit;
        setUnit(Unit, IR);
        return !follows(Unit);
      });
  Callbacks.registerBeforeNonSkippedPassCallback(
      [this](StringRef Class, Any IR) { begin(Class, IR, false); });
  Callbacks.registerBeforeSkippedPassCallback([this](StringRef Class, Any IR) {
    begin(Class, IR, true);
    end(Class, nullptr, false);
  });

  auto StopPass = [this](StringRef Class, auto &&...) {
    if (!infoOf(Class).IsStructure)
      stopPass();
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
    if (const PassInfo &Info = infoOf(Class); !Info.IsStructure && !IsPaused)
      BeforeAnalysis.call(Info.Name);
  });
  Callbacks.registerAfterAnalysisCallback(
      [this](StringRef Class, Any) {
        if (const PassInfo &Info = infoOf(Class);
            !Info.IsStructure && !IsPaused)
          AfterAnalysis.call(Info.Name);
      },
      /*ToFront=*/true);
  OnAttach.call(Callbacks);
}

/// Returns the name that a pipeline uses for the pass or analysis of a class.
std::string StepTracker::nameOf(StringRef ClassName) const {
  StringRef Rest = ClassName;
  bool Requires = Rest.consume_front("RequireAnalysisPass<");
  if (Requires || Rest.consume_front("InvalidateAnalysisPass<")) {
    Rest.consume_front("llvm::");
    StringRef Analysis = Rest.drop_back().split(',').first;
    return (Requires ? "require<" : "invalidate<") + nameOf(Analysis) + ">";
  }
  StringRef Name = Attached->getPassNameForClassName(ClassName);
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
  S.IsOptional = std::exchange(NextPassIsOptional, false);
  setUnit(S, IR);
  begin(std::move(S));
}

Step StepTracker::linkStep(StringRef Name) {
  Step S;
  S.Name = Names.insert(Name).first->getKey();
  // passexplorer/store/link_steps.py knows the step by this.
  S.ClassName = "LinkStep";
  return S;
}

void StepTracker::beginLinkStep(StringRef Name) { begin(linkStep(Name)); }

void StepTracker::transfer(Handover &State) {
  std::string Name = Running.empty() ? "" : Running.back().Name.str();
  State.transfer(Name, Begun, Ended, RunningSteps);
  OnHandover.call(State);
  if (!Running.empty())
    return;
  // The step began in another process.
  Running.push_back(linkStep(Name));
  Running.back().Ordinal = Begun - 1;
  BeforePass.call();
}

/// Returns whether a pass on this unit is a step.
bool StepTracker::follows(const Step &S) const {
  auto IsFollowed = [&](Value *F) {
    return Followed.includes(*cast<Function>(F));
  };
  return S.Functions.empty() || any_of(S.Functions, IsFollowed);
}

void StepTracker::setPaused(bool Pause) {
  if (std::exchange(IsPaused, Pause) == Pause)
    return;
  if (Pause)
    BeforePause.call();
  else
    AfterPause.callInReverse();
}

void StepTracker::begin(Step S) {
  S.IsFollowed = follows(S);
  // Inside a step, a pass that is not followed counts as part of that step.
  setPaused(!S.IsFollowed && RunningSteps == 0);
  Step &Current = Running.emplace_back(std::move(S));
  if (!Current.IsFollowed)
    return;
  ++RunningSteps;
  Current.Ordinal = Begun++;
  BeforeStep.call(Current);
  if (Current.Runs)
    BeforePass.call();
}

void StepTracker::stopPass() {
  if (Running.back().IsFollowed)
    AfterPass.call();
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
  Step &Current = Running.back();
  if (Current.IsFollowed) {
    Current.Loop = nullptr;
    AfterStep.callInReverse(Current);
    --RunningSteps;
    ++Ended;
  }
  Running.pop_back();
  // The pass that ran this one goes on, and may not be followed.
  if (!Running.empty() && RunningSteps == 0)
    setPaused(true);
}

} // namespace px
