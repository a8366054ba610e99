// Adds up the CPU time of one stage of a survey, by pass and by function.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

#include <chrono>

namespace llvm {
class DIFile;
class Function;
} // namespace llvm

namespace px {

/// Returns the CPU time that this thread has used.
uint64_t threadNanoseconds();
/// Returns text in a form that JSON can hold.
std::string validUTF8(llvm::StringRef Text);
/// Returns a file's path with its folder; or "" if there is no file.
std::string pathOf(const llvm::DIFile *File);

/// This thread's CPU time. Asking the system for it takes as long as a small
/// pass does, so the wall clock stands in over intervals that are too short for
/// the thread to have lost its core.
class CpuClock {
public:
  /// Returns the nanoseconds since the last call.
  uint64_t lap();

private:
  uint64_t Cpu = threadNanoseconds();
  std::chrono::steady_clock::time_point Wall = std::chrono::steady_clock::now();
};

/// Adds up time by pass and by function. A pass's time leaves out the passes
/// and analyses that it runs. A pass on several functions charges each an equal
/// share.
class SurveyTimes {
public:
  using Functions = llvm::ArrayRef<const llvm::Function *>;

  /// Returns the number by which `enter` knows a pass or an analysis.
  unsigned passNumber(llvm::StringRef Class, llvm::StringRef Argument,
                      bool IsAnalysis);
  /// enter() starts a pass inside the running one, and leave() ends it.
  void enter(unsigned Pass, Functions Unit);
  void leave();
  /// Starts a pass in the place of the running one.
  void switchTo(unsigned Pass, Functions Unit);

  /// Charges the time since the last event to the running pass.
  void charge();
  /// Forgets the time since the last event, which the survey itself has used.
  void skip() { Clock.lap(); }

  void write(llvm::json::OStream &Out) const;

private:
  struct PassTotal {
    std::string Class, Argument;
    bool IsAnalysis = false;
    uint64_t Runs = 0, Nanoseconds = 0;
    llvm::DenseMap<unsigned, uint64_t> ByFunction{};
  };
  struct FunctionTotal {
    llvm::StringRef Name;
    /// Where it is defined, and the file that was compiled to define it.
    const llvm::DIFile *File = nullptr, *Unit = nullptr;
    unsigned Line = 0;
    uint64_t Nanoseconds = 0;
  };
  struct Run {
    unsigned Pass;
    llvm::SmallVector<unsigned, 2> Functions;
  };

  unsigned functionNumber(const llvm::Function &F);
  void start(unsigned Pass, Functions Unit);

  CpuClock Clock;
  uint64_t Nanoseconds = 0;
  std::vector<Run> Running;
  std::vector<PassTotal> PassTotals;
  std::vector<FunctionTotal> FunctionTotals;
  llvm::StringMap<unsigned> PassNumbers, FunctionNumbers;
};

} // namespace px
