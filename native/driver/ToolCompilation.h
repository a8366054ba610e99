// Runs a request on our own LLVM, as opt and then llc would.
#pragma once

#include "driver/Backend.h"
#include "driver/Compilation.h"
#include "driver/Optimizer.h"

namespace px {

/// A base class, so that these are there before Compilation is.
struct OptimizerSetUp {
  explicit OptimizerSetUp(const Request &R);

  /// What the optimiser has to do: nothing, if the input is MIR.
  Request OptimizerRequest;
  Input In;
  Optimizer Passes;
};

class ToolCompilation : OptimizerSetUp, public Compilation {
public:
  /// Throws BadInput or BadPipeline. Observers register with Steps afterwards.
  explicit ToolCompilation(const Request &R);

  /// Runs both stages, to OnEnd. Throws BadPipeline.
  void run();
  CodeGenerator &backendFor(llvm::StringRef Text) override;
  llvm::TargetMachine *machine() override { return In.Machine.get(); }
  llvm::TargetLibraryInfoImpl library() override;

private:
  std::optional<Backend> Llc;
  /// In place of llc, for a module that came with its compiler's machine.
  std::optional<CodeGenerator> CompilersBackend;
};

} // namespace px
