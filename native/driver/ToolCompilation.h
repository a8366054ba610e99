// Runs a request on the built-in LLVM, as opt followed by llc would.
#pragma once

#include "driver/Backend.h"
#include "driver/Compilation.h"
#include "driver/Optimizer.h"

namespace px {

/// The optimiser's input and pipeline. It is a base class so that they are
/// constructed before Compilation is.
struct OptimizerSetUp {
  explicit OptimizerSetUp(const Request &R);

  /// The optimiser's part of the request, which is empty if the input is MIR.
  Request OptimizerRequest;
  Input In;
  Optimizer Passes;
};

/// The Compilation that passexplorer drives itself, with no compiler as its
/// host.
class ToolCompilation : OptimizerSetUp, public Compilation {
public:
  /// Throws BadInput or BadPipeline. Observers register with Steps afterwards.
  explicit ToolCompilation(const Request &R);

  /// Runs the optimiser and then the back end, as far as the request asks, and
  /// calls OnEnd. Throws BadPipeline.
  void run();
  CodeGenerator &backendFor(llvm::StringRef Text) override;
  llvm::TargetMachine *machine() override { return In.Machine.get(); }
  llvm::TargetLibraryInfoImpl library() override;

private:
  std::optional<Backend> Llc;
  /// Used instead of Llc for a module that came with its compiler's target
  /// machine.
  std::optional<CodeGenerator> CompilersBackend;
};

} // namespace px
