// Builds a request's pipeline and runs it, set up in the same order as opt.
#pragma once

#include "driver/Input.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"

namespace px {

/// Loads the plugins and lets each register its passes. Throws BadPipeline.
void addPlugins(llvm::PassBuilder &Builder,
                const std::vector<std::string> &Paths);

/// Sets the request's options, those of its plugins included.
void configure(const Request &R);

class Optimizer {
public:
  /// Throws BadPipeline. Both arguments must outlive it.
  Optimizer(const Request &R, Input &In);

  /// Observers register here, before run().
  llvm::PassInstrumentationCallbacks Callbacks;
  llvm::LoopAnalysisManager LAM;
  llvm::FunctionAnalysisManager FAM;
  llvm::CGSCCAnalysisManager CGAM;
  llvm::ModuleAnalysisManager MAM;

  void run() { Passes.run(*In.Module, MAM); }

  /// The pipeline with its named pipelines spelled out, as nearly as LLVM can.
  std::string spelledOut();

private:
  void registerAnalyses(const Request &R);

  Input &In;
  llvm::StandardInstrumentations Standard;
  llvm::PassBuilder Builder;
  llvm::ModulePassManager Passes;
};

} // namespace px
