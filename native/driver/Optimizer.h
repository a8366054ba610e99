// Builds a request's pipeline and runs it, setting everything up in the same
// order as opt.
#pragma once

#include "driver/Input.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"

namespace px {

/// Loads the plugins and lets each register its passes. Throws BadPipeline.
void addPlugins(llvm::PassBuilder &Builder,
                const std::vector<std::string> &Paths);

/// Loads the request's plugins, which may define options, and then sets its
/// options.
void configure(const Request &R);

/// The pass builder, analysis managers and pipeline that opt would have.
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

  /// Prints the pipeline with those such as default<O2> expanded, as exactly as
  /// LLVM can.
  std::string spelledOut();

private:
  void registerAnalyses(const Request &R);

  Input &In;
  llvm::StandardInstrumentations Standard;
  llvm::PassBuilder Builder;
  llvm::ModulePassManager Passes;
};

} // namespace px
