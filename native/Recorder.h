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
           Log &Out);
  Recorder(const Recorder &) = delete;

  /// Starts on a module. Any later one must be the same, printed and read back.
  void watch(llvm::Module &M, llvm::MachineModuleInfo *MMI);
  uint32_t version() const { return Found->version(); }

  /// Writes down any change outside the units that passes were given.
  void catchUp();
  /// Writes down the analyses that followed the last step.
  void finish();

private:
  void begin(const Step &S);
  void end(const Step &S);
  void writeAnalyses();
  uint32_t nameOf(llvm::StringRef ClassName);

  Steps &Watch;
  Log &Out;
  std::unique_ptr<Changes> Found;
  Stopwatch Clock;
  /// For each running step: the count of edits when it began, and its scope.
  std::vector<std::pair<uint32_t, Scope>> Running;
  llvm::DenseMap<const char *, uint32_t> Names;
  bool ModuleIsCurrent = true;
};

} // namespace px
