// A compilation that follows one codegen unit through a real build by rustc:
// its own pipeline, and then the link-time optimisation that rustc does.
//
// rustc does not use LLVM's LTO driver, but calls the functions for each part
// of LTO itself. RustcHooks.cpp stands in for those, and calls the methods
// below. A library's unit is linked by the rustc of its program, so there the
// job goes on in another process.
//
// rustc works on many modules, each on a thread of its own. No other pipeline
// runs while the followed module's does, so that they cannot affect its times
// and output.
#pragma once

#include "driver/Compilation.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Transforms/IPO/FunctionImport.h"

#include <atomic>

namespace llvm {
class PassBuilder;
}

namespace px {

struct LinkFiles;

class RustcCompilation : public Compilation {
public:
  /// Returns the process's one compilation, or null if the job is not of this
  /// kind. The first call starts the job, and restores any earlier state.
  static RustcCompilation *get();

  /// Call it with each builder that rustc makes, for any module.
  void attach(llvm::PassBuilder &Builder);

  /// Returns whether a module of this name holds the followed unit.
  bool isOfUnit(llvm::StringRef ModuleName) const;
  /// Returns whether the unit has had its own pipeline, and not yet the link's.
  bool isInLink() const { return Stage == InLink; }
  /// Returns whether the link merges all its modules into one.
  bool isMerging() const;
  /// Returns whether this thread works on the followed module of the link.
  static bool isOnFollowedThread() { return IsOnFollowedThread; }
  /// Starts to follow the link's module, on the thread that runs its passes.
  void startFollowing(llvm::Module &M);
  /// Notes where each function comes from. Call it before Source is merged into
  /// Base.
  void noteMerging(const llvm::Module &Base, const llvm::Module &Source);
  /// Starts to follow the merged module. Unless the request names the
  /// functions to follow, they are from now on those of the user's own crates.
  void startFollowingMerged(llvm::Module &M);

  CodeGenerator &backendFor(llvm::StringRef) override;
  llvm::TargetMachine *machine() override { return Machine; }

private:
  RustcCompilation(const Request &R, const LinkFiles &Link);

  void followPipeline(llvm::PassBuilder &Builder);
  void beginOwnPipeline(llvm::Module &M);
  void endPipeline();
  void noteDefinitions(const llvm::Module &M);

  const LinkFiles &Link;
  enum StageKind { BeforeLink, InLink };
  std::atomic<StageKind> Stage = BeforeLink;
  static inline thread_local bool IsOnFollowedThread = false;
  /// The functions that the unit defines, and those that it only declares.
  std::vector<std::string> Defined, Callees;
  /// For each function that is merged, the unit that it comes from.
  llvm::StringMap<std::string> MergedFrom;
  llvm::TargetMachine *Machine = nullptr;
  std::optional<CodeGenerator> Generator;
};

} // namespace px
