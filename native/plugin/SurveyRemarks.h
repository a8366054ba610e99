// Collects the remarks of one stage of a survey. When the stage ends, it looks
// each one up in the IR: how deep in loops is its place, how often does that
// run, and is what a pass missed still there?
#pragma once

#include "plugin/SurveyTimes.h"

#include <map>

namespace llvm {
class DiagnosticInfoOptimizationBase;
class DILocation;
class Module;
} // namespace llvm

namespace px {

/// A remark, and how many times it was made at the same place.
struct SurveyedRemark {
  llvm::StringRef Kind;
  std::string Pass, Name, Message, File;
  unsigned Line = 0, Column = 0, Count = 1;
  /// The arguments that have a key of their own, such as Callee.
  std::map<std::string, std::string> Values;
  /// The location of the instruction that it is about, if that was found. This
  /// has the calls that the instruction was inlined at.
  const llvm::DILocation *Subject = nullptr;
};

class SurveyRemarks {
public:
  /// Takes the remarks of the module's context until it is destroyed. Other
  /// diagnostics still reach the compiler. Times is not charged for this work.
  SurveyRemarks(llvm::Module &M, SurveyTimes &Times);
  SurveyRemarks(const SurveyRemarks &) = delete;
  ~SurveyRemarks();

  void write(llvm::json::OStream &Out) const;

private:
  struct Handler;
  /// A function's remarks in order, and the index of each by what it is about.
  struct FunctionRemarks {
    std::vector<SurveyedRemark> Remarks;
    llvm::StringMap<size_t> Indices;
  };
  void add(const llvm::DiagnosticInfoOptimizationBase &Remark);

  llvm::Module &M;
  SurveyTimes &Times;
  /// The context owns the handler, which outlives this.
  std::shared_ptr<SurveyRemarks *> Listener;
  std::map<std::string, FunctionRemarks, std::less<>> ByFunction;
};

} // namespace px
