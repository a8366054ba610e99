#include "plugin/SurveyTimes.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/Path.h"

#include <ctime>

using namespace llvm;

namespace px {

uint64_t threadNanoseconds() {
  timespec Now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Now);
  return uint64_t(Now.tv_sec) * 1'000'000'000 + Now.tv_nsec;
}

std::string validUTF8(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

std::string pathOf(const DIFile *File) {
  if (!File)
    return "";
  SmallString<128> Path;
  if (!sys::path::is_absolute(File->getFilename()))
    Path = File->getDirectory();
  sys::path::append(Path, File->getFilename());
  return validUTF8(Path);
}

uint64_t CpuClock::lap() {
  constexpr std::chrono::microseconds LongestUnchecked(50);
  uint64_t Before = Cpu;
  auto Now = std::chrono::steady_clock::now();
  std::chrono::nanoseconds Interval = Now - std::exchange(Wall, Now);
  if (Interval < LongestUnchecked) {
    Cpu += Interval.count();
  } else {
    Cpu = std::max(Cpu, threadNanoseconds());
    Wall = std::chrono::steady_clock::now();
  }
  return Cpu - Before;
}

unsigned SurveyTimes::passNumber(StringRef Class, StringRef Argument,
                                 bool IsAnalysis) {
  auto [Entry, IsNew] = PassNumbers.try_emplace(
      Argument.empty() ? Class : Argument, PassTotals.size());
  if (IsNew)
    PassTotals.push_back({Class.str(), Argument.str(), IsAnalysis});
  return Entry->second;
}

unsigned SurveyTimes::functionNumber(const Function &F) {
  auto [Entry, IsNew] =
      FunctionNumbers.try_emplace(F.getName(), FunctionTotals.size());
  if (IsNew) {
    FunctionTotal &Total = FunctionTotals.emplace_back();
    Total.Name = Entry->first();
    if (const DISubprogram *Source = F.getSubprogram()) {
      Total.File = Source->getFile();
      Total.Line = Source->getLine();
      Total.Unit = Source->getUnit() ? Source->getUnit()->getFile() : nullptr;
    }
  }
  return Entry->second;
}

void SurveyTimes::start(unsigned Pass, Functions Unit) {
  Run &Started = Running.emplace_back();
  Started.Pass = Pass;
  for (const Function *F : Unit)
    if (!F->isDeclaration())
      Started.Functions.push_back(functionNumber(*F));
  ++PassTotals[Pass].Runs;
}

void SurveyTimes::enter(unsigned Pass, Functions Unit) {
  charge();
  start(Pass, Unit);
}

void SurveyTimes::leave() {
  charge();
  Running.pop_back();
}

void SurveyTimes::switchTo(unsigned Pass, Functions Unit) {
  charge();
  Running.clear();
  start(Pass, Unit);
}

void SurveyTimes::charge() {
  uint64_t Lap = Clock.lap();
  Nanoseconds += Lap;
  if (Running.empty())
    return;
  const Run &Innermost = Running.back();
  PassTotal &Pass = PassTotals[Innermost.Pass];
  Pass.Nanoseconds += Lap;
  for (unsigned Number : Innermost.Functions) {
    uint64_t Share = Lap / Innermost.Functions.size();
    FunctionTotals[Number].Nanoseconds += Share;
    Pass.ByFunction[Number] += Share;
  }
}

void SurveyTimes::write(json::OStream &Out) const {
  Out.attribute("nanoseconds", Nanoseconds);
  Out.attributeArray("passes", [&] {
    for (const PassTotal &Pass : PassTotals) {
      if (!Pass.Runs)
        continue;
      auto Slowest = max_element(Pass.ByFunction, less_second());
      StringRef Function;
      if (Slowest != Pass.ByFunction.end())
        Function = FunctionTotals[Slowest->first].Name;
      Out.value({validUTF8(Pass.Class), Pass.Argument, Pass.IsAnalysis,
                 Pass.Runs, Pass.Nanoseconds, validUTF8(Function)});
    }
  });
  Out.attributeArray("functions", [&] {
    for (const FunctionTotal &F : FunctionTotals)
      Out.value({validUTF8(F.Name), F.Nanoseconds, pathOf(F.File), F.Line,
                 pathOf(F.Unit)});
  });
}

} // namespace px
