// Turns the callbacks of LLVM's pass managers into steps, and tells observers
// of them. Pass managers and adaptors are structure, and are not steps.
//
// Steps are numbered in the order in which they end, as -print-after-all lists
// them, so the rare pass that runs other passes follows those.
//
// Each observer registers its own callbacks. Those before a step are called in
// the order of registration, and those after it in reverse.
#pragma once

#include "record/Step.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/PassInstrumentation.h"

#include <functional>

namespace llvm {
class MachineModuleInfo;
class Module;
} // namespace llvm

namespace px {

template <typename... Arguments> class CallbackList {
public:
  void add(std::function<void(Arguments...)> Callback) {
    Callbacks.push_back(std::move(Callback));
  }
  void call(Arguments... Given) const {
    for (auto &Callback : Callbacks)
      Callback(Given...);
  }
  void callInReverse(Arguments... Given) const {
    for (auto &Callback : llvm::reverse(Callbacks))
      Callback(Given...);
  }

private:
  std::vector<std::function<void(Arguments...)>> Callbacks;
};

class StepTracker {
public:
  /// Construct it after LLVM's own instrumentation has been registered, so that
  /// what that prints or verifies is inside the step.
  StepTracker(llvm::PassInstrumentationCallbacks &Callbacks, const Request &R);
  StepTracker(const StepTracker &) = delete;

  /// The optimiser or the back end takes up a module, and is done with it. Only
  /// the back end has a MachineModuleInfo.
  CallbackList<llvm::Module &, llvm::MachineModuleInfo *> BeforeStage;
  CallbackList<> AfterStage;
  CallbackList<const Step &> BeforeStep, AfterStep;
  /// Around the pass itself, inside every other callback, ours and LLVM's.
  CallbackList<> BeforePass, AfterPass;
  /// These are given the analysis's name.
  CallbackList<llvm::StringRef> BeforeAnalysis, AfterAnalysis;
  /// For what is not about steps.
  llvm::PassInstrumentationCallbacks &Callbacks;

  /// The optimiser's steps report themselves. The back end's use these.
  void begin(Step S);
  void end();

  /// The innermost step that is running, or null.
  Step *current() { return Running.empty() ? nullptr : &Running.back(); }
  /// How many steps have ended: in AfterStep, the number of that step.
  unsigned ended() const { return Ended; }
  /// Whether the request asks to skip the step that will end next.
  bool isToBeSkipped() const { return R.Skip.count(Ended); }

private:
  struct PassInfo {
    llvm::StringRef Name;
    bool IsStructure = false, IsFromPlugin = false;
  };

  const PassInfo &infoOf(llvm::StringRef ClassName);
  std::string nameOf(llvm::StringRef ClassName) const;
  void begin(llvm::StringRef ClassName, const llvm::Any &IR, bool IsSkipped);
  void end(llvm::StringRef ClassName, const llvm::Any *IR, bool ClaimsChange);

  const Request &R;
  /// By the address of the class's name.
  llvm::DenseMap<const char *, PassInfo> Passes;
  llvm::StringSet<> Names;
  /// Knows the names of LLVM's own passes, if there are plugins.
  llvm::PassInstrumentationCallbacks BuiltIn;
  std::vector<Step> Running;
  unsigned Begun = 0, Ended = 0;
  bool WasAsked = false;
};

} // namespace px
