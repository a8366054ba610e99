// Predicts where a pass will edit a large function, so that snapshots of it are
// cheap.
//
// Checking a whole function after each rewrite takes time quadratic in its
// size, and the hooks do not see every edit. So a forked copy of the process,
// the "scout", runs the pass first. It divides the snapshots (or "looks") into
// windows, checks the whole function only at the end of each window, and lists
// the blocks that changed. Within a window, the real run then needs to check
// only those blocks.
#pragma once

#include "jobs/Job.h"

namespace px {

/// A place that a pass reaches between two rewrites, where a snapshot can be
/// taken. See HookListener::reached.
class SafePlace {
public:
  explicit SafePlace(llvm::StringRef Name) : Name(Name) {}

  /// Returns false if there is no such place, so that snapshots are taken only
  /// before and after the step.
  bool exists() const { return !Name.empty(); }
  /// Returns whether the pass is at this place. The first caller that is seen
  /// becomes the only one that matches.
  bool matches(llvm::StringRef Reached, const void *Caller);

private:
  std::string Name;
  std::optional<const void *> FirstCaller;
};

/// Returns whether a block has a terminator, and no operand that is null or
/// outside any function.
bool isWellFormed(const llvm::BasicBlock &Block);

/// The scout's results. An empty forecast has everything checked at each look.
class Forecast {
public:
  /// The numbers of the blocks that change in a window, or nothing if something
  /// other than the function's blocks changes too.
  using Window = std::optional<llvm::DenseSet<unsigned>>;

  Forecast() = default;
  Forecast(llvm::Function &F, std::vector<Window> Windows);

  /// Returns the blocks that may have changed since the last look, or nothing
  /// if everything must be checked. Call it exactly once for each look.
  std::optional<llvm::SmallVector<llvm::BasicBlock *>> nextLook();

private:
  llvm::Function *F = nullptr;
  std::vector<Window> Windows;
  unsigned LooksPerWindow = 1, Looks = 0;
  /// The function's getMaxBlockNumber() when the window began, and when Blocks
  /// was last filled.
  unsigned FirstNewNumber = 0, NumbersSeen = 0;
  std::vector<llvm::WeakVH> Blocks;
};

/// Forks the scout as a step begins, waits for it, and returns its forecast. In
/// the scout itself this returns nothing; the caller must then just let the
/// pass run, and the process ends with the step.
std::optional<Forecast> forkScout(Job &ThisJob, DeadFunctions &Dead,
                                  const Step &S, SafePlace Place);

} // namespace px
