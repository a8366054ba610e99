// Turns LLVM's pass callbacks into steps: one pass, run or skipped, on one
// unit. Pass managers and adaptors are structure, and are not reported.
//
// Steps are numbered in the order in which they end, as -print-after-all lists
// them, so the rare pass that runs other passes follows those.
#pragma once

#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/ValueHandle.h"

#include <functional>
#include <set>

namespace llvm {
class BasicBlock;
class Loop;
} // namespace llvm

namespace px {

/// In the order of passexplorer.engine.log.SCOPES.
enum class Scope { Module, CGSCC, Function, Loop, Machine };

struct Step {
  llvm::StringRef ClassName;
  /// Its name, if it is a pass of the back end.
  llvm::StringRef BackendName;
  Scope Level = Scope::Module;
  /// The functions that the pass was given; none for a module. A handle turns
  /// null if the pass deletes its function.
  llvm::SmallVector<llvm::WeakVH, 1> Functions;
  /// A loop's header. Valid only as the step begins.
  const llvm::BasicBlock *Header = nullptr;
  /// The loop, if the pass claims to have changed nothing. Set as it ends.
  const llvm::Loop *IdleLoop = nullptr;
  /// How many steps began before this one.
  unsigned Ordinal = 0;
  bool Skipped = false;
  /// Whether LLVM lets it be skipped. In the back end, this and Skipped are
  /// known only when the step ends.
  bool Optional = false;
};

class Steps {
public:
  /// The steps numbered in Skip do not run, unless LLVM requires them.
  Steps(llvm::PassInstrumentationCallbacks &Callbacks,
        const std::set<unsigned> &Skip);
  Steps(const Steps &) = delete;

  std::function<void(const Step &)> OnBegin, OnEnd;
  /// Told as an analysis of the back end begins, and as it ends.
  std::function<void(llvm::StringRef Name, bool Ends)> OnAnalysis;

  /// The optimiser's steps report themselves. The back end's use these.
  void begin(Step S);
  void end();
  Step &current() { return Running.back(); }
  bool isToBeSkipped() const { return Skip.count(Ended); }

  /// How many steps have ended: in OnEnd, the number of that step.
  unsigned ended() const { return Ended; }

  /// The name that a pipeline uses for a pass or an analysis.
  std::string nameOf(llvm::StringRef ClassName) const;

  static bool isStructure(llvm::StringRef ClassName);

private:
  void begin(llvm::StringRef ClassName, const llvm::Any &IR, bool Skipped);
  void end(llvm::StringRef ClassName, const llvm::Any *IR);

  llvm::PassInstrumentationCallbacks &Callbacks;
  const std::set<unsigned> &Skip;
  std::vector<Step> Running;
  unsigned Begun = 0, Ended = 0;
  bool WasAsked = false;
};

} // namespace px
