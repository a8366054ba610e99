// A compilation that the user's own compiler runs, with us as its plugin. So
// the pipeline, its options and the target machine are the compiler's.
//
// The compiler is given an empty source. Before its first pass, the request's
// module takes the place of the empty one. So a replay needs neither the front
// end's time nor the user's files.
#pragma once

#include "driver/Compilation.h"

namespace llvm {
class PassBuilder;
}

namespace px {

/// Has Callback called once, before the first pass and before any other
/// instrumentation sees the module.
void beforeFirstPass(llvm::PassBuilder &Builder,
                     std::function<void(llvm::Module &)> Callback);

/// Calls Callback when the builder is destroyed. rustc has no callback before
/// its back end, nor has clang if it writes bitcode. But both destroy the
/// builder after the last pass, and that destroys whatever its callbacks have
/// captured.
void afterLastPass(llvm::PassBuilder &Builder, void (*Callback)());

/// Replaces the host's handling of crashes, diagnostics and written files with
/// ours. Call it on the thread that will run passes on M.
void takeOverFromHost(llvm::Module &M);

class HostedCompilation : public Compilation {
public:
  /// Call it before the compiler builds its pipeline.
  HostedCompilation(llvm::PassBuilder &Builder, const Request &R);

  /// Call it after the compiler's last pass. It runs any back end and calls
  /// OnEnd, or throws BadPipeline.
  void endOptimizer() { Compilation::endOptimizer(/*BackendVerifies=*/false); }
  CodeGenerator &backendFor(llvm::StringRef) override;
  llvm::TargetMachine *machine() override { return Machine; }

private:
  void begin(llvm::Module &M);

  llvm::TargetMachine *Machine;
  std::optional<CodeGenerator> Generator;
};

} // namespace px
