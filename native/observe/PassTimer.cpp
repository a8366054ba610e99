#include "observe/PassTimer.h"

using namespace llvm;

namespace px {

PassTimer::PassTimer(StepTracker &Steps, Log &Out) {
  Steps.BeforeStep.add([this](const Step &) { pause(); });
  Steps.BeforePass.add([this] { start(); });
  Steps.AfterPass.add([this] { LastPass = stop(); });
  Steps.AfterStep.add([this, &Out](const Step &) {
    Out.add(TimeRow{std::exchange(LastPass, 0)});
    resume();
  });
  Steps.BeforeAnalysis.add([this](StringRef) { start(); });
  Steps.AfterAnalysis.add([this, &Steps, &Out](StringRef Name) {
    uint64_t Nanoseconds = stop();
    Out.add(AnalysisRow{Steps.ended(), Out.internLasting(Name), Nanoseconds});
    resume();
  });
}

void PassTimer::pause() {
  if (Since)
    Running.back() += Clock::now() - *Since;
  Since.reset();
}

void PassTimer::resume() {
  if (!Running.empty())
    Since = Clock::now();
}

void PassTimer::start() {
  pause();
  Running.emplace_back();
  resume();
}

uint64_t PassTimer::stop() {
  pause();
  std::chrono::nanoseconds Total = Running.back();
  Running.pop_back();
  return Total.count();
}

} // namespace px
