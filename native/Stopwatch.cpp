#include "Stopwatch.h"
#include "Steps.h"

using namespace llvm;

namespace px {

Stopwatch::Stopwatch(PassInstrumentationCallbacks &Callbacks) {
  Callbacks.registerBeforeNonSkippedPassCallback([this](StringRef Name, Any) {
    if (!Steps::isStructure(Name))
      start();
  });
  auto EndPass = [this](StringRef Name, auto &&...) {
    if (!Steps::isStructure(Name))
      LastPass = stop();
  };
  Callbacks.registerAfterPassCallback(EndPass, /*ToFront=*/true);
  Callbacks.registerAfterPassInvalidatedCallback(EndPass, /*ToFront=*/true);

  Callbacks.registerBeforeAnalysisCallback([this](StringRef, Any) { start(); });
  Callbacks.registerAfterAnalysisCallback(
      [this](StringRef Name, Any) { stopAnalysis(Name); }, /*ToFront=*/true);
}

void Stopwatch::stopAnalysis(StringRef ClassName) {
  int64_t Nanoseconds = stop();
  // Proxies only connect the analysis managers.
  if (!ClassName.contains("Proxy"))
    Analyses.push_back({ClassName, Nanoseconds});
  resume();
}

void Stopwatch::pause() {
  if (Since)
    Running.back() += Clock::now() - *Since;
  Since.reset();
}

void Stopwatch::resume() {
  if (!Running.empty())
    Since = Clock::now();
}

void Stopwatch::start() {
  pause();
  Running.emplace_back();
  resume();
}

int64_t Stopwatch::stop() {
  pause();
  std::chrono::nanoseconds Total = Running.back();
  Running.pop_back();
  return Total.count();
}

} // namespace px
