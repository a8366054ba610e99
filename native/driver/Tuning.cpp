#include "driver/Tuning.h"
#include "driver/PrivateMembers.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace px {

static const std::map<std::string, bool PipelineTuningOptions::*> SwitchFields =
    {
        {"loop_interleaving", &PipelineTuningOptions::LoopInterleaving},
        {"loop_vectorization", &PipelineTuningOptions::LoopVectorization},
        {"slp_vectorization", &PipelineTuningOptions::SLPVectorization},
        {"loop_unrolling", &PipelineTuningOptions::LoopUnrolling},
        {"loop_interchange", &PipelineTuningOptions::LoopInterchange},
        {"merge_functions", &PipelineTuningOptions::MergeFunctions},
        {"loop_fusion", &PipelineTuningOptions::LoopFusion},
        {"call_graph_profile", &PipelineTuningOptions::CallGraphProfile},
        {"unified_lto", &PipelineTuningOptions::UnifiedLTO},
};

void applyTuning(PassBuilder &Builder, const Request &R) {
  auto Apply = [&Builder, &R](auto &&...) {
    for (auto &[Name, On] : R.Switches)
      tuningOf(Builder).*SwitchFields.at(Name) = On;
  };
  Apply();
  // Parsing default<O2> overwrites the vectoriser options. Every named pipeline
  // passes one of these extension points before it adds the vectorisers.
  Builder.registerOptimizerEarlyEPCallback(Apply);
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(Apply);
}

} // namespace px
