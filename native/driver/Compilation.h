// A request's two stages: the optimiser, and then the back end.
#pragma once

#include "driver/Backend.h"
#include "driver/Optimizer.h"

namespace px {

class Compilation {
  const Request &R;
  /// What the optimiser has to do: nothing, if the input is MIR.
  Request OptimizerRequest;

public:
  /// Throws BadInput or BadPipeline. Observers register with Steps afterwards.
  explicit Compilation(const Request &R);

  Input In;
  Optimizer Passes;
  StepTracker Steps;
  /// Set from when the back end has read its module.
  std::optional<Backend> Back;

  /// Runs both stages. OnFinal is told of the module that they come to, other
  /// than as assembly: the optimised IR, or MIR. Returns the assembly, if any.
  std::string run(llvm::function_ref<void(llvm::StringRef)> OnFinal = {});

  /// The module of the stage that is running, or that is next.
  llvm::Module &module() { return Back ? *Back->Module : *In.Module; }
  std::string printModule() { return Back ? Back->print() : print(*In.Module); }
};

/// Stops with a fatal error if the IR is not valid.
void verifyResult(const llvm::Module &M);

} // namespace px
