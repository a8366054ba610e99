// Writes each step of a run to the log: what ran, on what, for how long, and
// what it changed, printed and wrote.
#pragma once

#include "Changes.h"
#include "Steps.h"
#include "Stopwatch.h"

namespace px {

class Recorder {
public:
  /// Takes over the handlers of Watch.
  Recorder(llvm::PassInstrumentationCallbacks &Callbacks, Steps &Watch,
           Log &Out, bool HasPlugins);
  Recorder(const Recorder &) = delete;

  /// Starts on a module. Any later one must be the same, printed and read back.
  void watch(llvm::Module &M, llvm::MachineModuleInfo *MMI);
  uint32_t version() const { return Found->version(); }

  /// Writes down any change outside the units that passes were given.
  void catchUp();
  /// Writes down the analyses that have run since the last step ended.
  void writeAnalyses();

private:
  /// Both interned.
  struct PassNames {
    uint32_t Name = 0, Class = 0;
  };

  void begin(const Step &S);
  void end(const Step &S);
  PassNames namesOf(llvm::StringRef ClassName,
                    llvm::StringRef BackendName = "");

  Steps &Watch;
  Log &Out;
  std::unique_ptr<Changes> Found;
  Stopwatch Clock;
  /// For each running step: the count of edits when it began, and its scope.
  std::vector<std::pair<uint32_t, Scope>> Running;
  /// By the address of the text that names the pass.
  llvm::DenseMap<const char *, PassNames> Names;
  bool ModuleIsCurrent = true;
  /// LLVM's own loop passes change IR without saying so only around their
  /// loops. Nothing of the kind is known of a plugin's.
  const bool HasPlugins;
  /// The function, if any, that was last looked at only around a loop.
  decltype(Step::Functions) PartlySeen;
};

} // namespace px
