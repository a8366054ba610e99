// The part of a compilation that a link runs: in lld, or in the clang of a
// distributed ThinLTO link. So the symbols' resolutions, the summary of the
// whole program, the pipeline and the target machine are the link's own.
//
// It follows one module through the hooks of LLVM's lto::Config, and makes a
// step of the work between one hook and the next. LinkerHooks.cpp gets at that
// Config.
#pragma once

#include "driver/Compilation.h"

namespace llvm {
class MemoryBufferRef;
class PassBuilder;
namespace lto {
struct Config;
}
} // namespace llvm

namespace px {

class LinkCompilation : public Compilation {
public:
  /// Returns the process's one compilation. The first call starts the job, and
  /// restores its state if a compile has come before.
  static LinkCompilation &get();

  /// Sets the hooks that follow a module through ThinLTO's back end.
  void followThinModule(llvm::lto::Config &Config, llvm::StringRef Identifier);
  /// Sets the hooks that follow the merged module of full LTO. Bitcode is the
  /// followed input, which is read only if no compile has come before.
  void followMergedModule(llvm::lto::Config &Config,
                          llvm::MemoryBufferRef Bitcode);
  /// Call it with each builder that the link makes, for any module.
  static void attach(llvm::PassBuilder &Builder);

  CodeGenerator &backendFor(llvm::StringRef) override;
  llvm::TargetMachine *machine() override { return Machine; }

  /// The summary of the whole program. Set it before the back end starts.
  const llvm::ModuleSummaryIndex *Summary = nullptr;

private:
  using Compilation::Compilation;

  void configure(llvm::lto::Config &Config);
  void startFollowing(llvm::Module &M);
  /// Returns whether M is the module that is followed.
  bool follows(const llvm::Module &M) { return &M == Followed; }

  /// The compilation, once it has a module of the linker's to follow.
  static inline LinkCompilation *Following = nullptr;
  /// Whether the job is in the step that waits for the linker's module.
  bool IsWaitingForModule = false;
  llvm::Module *Followed = nullptr;
  llvm::TargetMachine *Machine = nullptr;
  std::optional<CodeGenerator> Generator;
};

} // namespace px
