// Turns the callbacks of LLVM's pass managers into steps, and tells observers
// of them. Pass managers and adaptors are structure, and are not steps.
//
// Steps are numbered in the order in which they end, as -print-after-all lists
// them, so the rare pass that runs other passes follows those.
//
// A pass that is given only functions that are not followed is no step either.
// Observers only hear that a run of such passes begins and ends: a pause. Every
// job therefore numbers the steps of one request in the same way.
//
// Each observer registers its own callbacks. Those before a step are called in
// the order of registration, and those after it in reverse.
#pragma once

#include "record/FollowedFunctions.h"
#include "record/Step.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/PassInstrumentation.h"

#include <functional>

namespace llvm {
class MachineModuleInfo;
class Module;
} // namespace llvm

namespace px {

class Handover;

/// The callbacks that observers have registered for one event.
template <typename... Arguments> class CallbackList {
public:
  void add(std::function<void(Arguments...)> Callback) {
    Callbacks.push_back(std::move(Callback));
  }
  void call(Arguments... Values) const {
    for (auto &Callback : Callbacks)
      Callback(Values...);
  }
  void callInReverse(Arguments... Values) const {
    for (auto &Callback : llvm::reverse(Callbacks))
      Callback(Values...);
  }

private:
  std::vector<std::function<void(Arguments...)>> Callbacks;
};

class StepTracker {
public:
  explicit StepTracker(const Request &R);
  StepTracker(const StepTracker &) = delete;

  /// Makes steps of the passes that report to these callbacks, from now on.
  /// Call it after LLVM's own instrumentation has been registered, so that what
  /// that prints or verifies is inside the step.
  void attachTo(llvm::PassInstrumentationCallbacks &Callbacks);
  /// Calls Register with LLVM's own callbacks, for an observer of other events
  /// than those below: with the present ones, and with any attached later.
  void withCallbacks(
      std::function<void(llvm::PassInstrumentationCallbacks &)> Register);

  /// Called when the optimiser or the back end starts on a module, and when it
  /// has finished. Only the back end has a MachineModuleInfo.
  CallbackList<llvm::Module &, llvm::MachineModuleInfo *> BeforeStage;
  CallbackList<> AfterStage;
  CallbackList<const Step &> BeforeStep, AfterStep;
  /// Called right around the pass itself, inside every other callback.
  CallbackList<> BeforePass, AfterPass;
  /// Called around each run of passes that are not followed, while no step is
  /// running.
  CallbackList<> BeforePause, AfterPause;
  /// Called around each analysis outside a pause, with its name.
  CallbackList<llvm::StringRef> BeforeAnalysis, AfterAnalysis;
  /// Called when the job is about to leave its module for one that a linker
  /// makes of it. BeforeStage is called with that one, in the middle of a step.
  CallbackList<> BeforeLeaving;
  /// Called in that step, to save an observer's state and then to restore it.
  CallbackList<Handover &> OnHandover;
  FollowedFunctions Followed;

  /// The back end's passes are reported through these, in this order. The
  /// optimiser's are reported by LLVM's callbacks.
  void begin(Step S);
  void stopPass();
  void end();
  /// Begins a step that is no pass, but a part of a linker's own work on the
  /// module. End it with stopPass() and end().
  void beginLinkStep(llvm::StringRef Name);
  /// Saves the state of the job in a link step, or restores it. See Handover.h.
  void transfer(Handover &State);

  /// Returns the innermost pass that is running, followed or not; or null.
  Step *current() { return Running.empty() ? nullptr : &Running.back(); }
  bool isPaused() const { return IsPaused; }
  /// Returns how many steps have ended. In AfterStep, that is the step's
  /// number.
  unsigned ended() const { return Ended; }
  /// Returns whether the request asks to skip the step that will end next.
  bool isToBeSkipped() const { return R.Skip.count(Ended); }

private:
  struct PassInfo {
    llvm::StringRef Name;
    bool IsStructure = false, IsFromPlugin = false;
  };

  const PassInfo &infoOf(llvm::StringRef ClassName);
  std::string nameOf(llvm::StringRef ClassName) const;
  Step linkStep(llvm::StringRef Name);
  bool follows(const Step &S) const;
  void setPaused(bool Pause);
  void begin(llvm::StringRef ClassName, const llvm::Any &IR, bool IsSkipped);
  void end(llvm::StringRef ClassName, const llvm::Any *IR, bool ClaimsChange);

  const Request &R;
  /// The callbacks that were attached last, or null.
  llvm::PassInstrumentationCallbacks *Attached = nullptr;
  CallbackList<llvm::PassInstrumentationCallbacks &> OnAttach;
  /// What is known of each pass, by the address of its class's name.
  llvm::DenseMap<const char *, PassInfo> Passes;
  llvm::StringSet<> Names;
  /// Knows the names of LLVM's own passes, if there are plugins.
  llvm::PassInstrumentationCallbacks BuiltIn;
  std::vector<Step> Running;
  unsigned Begun = 0, Ended = 0;
  /// How many of the passes in Running are steps.
  unsigned RunningSteps = 0;
  bool IsPaused = false;
  /// Whether LLVM has asked if the pass that begins next should run.
  bool NextPassIsOptional = false;
};

} // namespace px
