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
  Recorder(llvm::Module &M, llvm::PassInstrumentationCallbacks &Callbacks,
           Steps &Watch, Log &Out);
  Recorder(const Recorder &) = delete;

  /// Writes down whatever followed the last step.
  void finish();

private:
  void begin(const Step &S);
  void end(const Step &S);
  void catchUp();
  void writeAnalyses();
  uint32_t nameOf(llvm::StringRef ClassName);

  Steps &Watch;
  Log &Out;
  Changes Found;
  Stopwatch Clock;
  /// For each running step: the count of edits when it began, and its scope.
  std::vector<std::pair<uint32_t, Scope>> Running;
  llvm::DenseMap<const char *, uint32_t> Names;
  bool ModuleIsCurrent = true;
};

} // namespace px
