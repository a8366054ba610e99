// Finds out beforehand where a pass will edit a large function.
//
// Looking at a whole function after each rewrite takes time in proportion to
// the square of its size, and the hooks do not hear of every edit. So a copy of
// the process, the scout, runs the pass first. It looks at the whole function
// only at the end of each window of many looks, and lists the blocks that have
// changed. Within a window, the real run then needs to look at those alone.
#pragma once

#include "jobs/Job.h"

namespace px {

/// Tells where a pass is between two rewrites. See HookListener::reached.
class SafePlace {
public:
  explicit SafePlace(llvm::StringRef Name) : Name(Name) {}

  /// False if the step is only to be looked at before and after.
  bool exists() const { return !Name.empty(); }
  bool matches(llvm::StringRef Reached, const void *Caller);

private:
  std::string Name;
  std::optional<const void *> FirstCaller;
};

/// Whether nothing in it is half made or half removed.
bool isWhole(const llvm::BasicBlock &Block);

/// What the scout found. An empty one has everything looked at each time.
class Forecast {
public:
  /// The numbers of the blocks that change in a window, or nothing if more than
  /// the function's blocks does.
  using Window = std::optional<llvm::DenseSet<unsigned>>;

  Forecast() = default;
  Forecast(llvm::Function &F, std::vector<Window> Windows);

  /// Call it once for each look. It gives the blocks that may have changed
  /// since the last, or nothing if everything must be looked at.
  std::optional<llvm::SmallVector<llvm::BasicBlock *>> nextLook();

private:
  llvm::Function *F = nullptr;
  std::vector<Window> Windows;
  unsigned LooksPerWindow = 1, Looks = 0;
  /// The function's count of block numbers as the window began, and as of when
  /// Blocks was filled.
  unsigned FirstNewNumber = 0, NumbersSeen = 0;
  std::vector<llvm::WeakVH> Blocks;
};

/// Call it as a step begins. It returns nothing in the scout, whose caller must
/// then just let the pass run: that process ends with the step.
std::optional<Forecast> sendScout(Job &Watching, DeadFunctions &Dead,
                                  const Step &S, SafePlace Place);

} // namespace px
