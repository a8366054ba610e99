#include "driver/Optimizer.h"
#include "driver/Options.h"
#include "driver/PrivateMembers.h"
#include "driver/RefPrune.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/LibcallLoweringInfo.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace px {
namespace {

PassPlugin load(const std::string &Path) {
  Expected<PassPlugin> Plugin = PassPlugin::Load(Path);
  if (!Plugin)
    throw BadPipeline(toString(Plugin.takeError()));
  return *Plugin;
}

/// The tuning options that no flag of LLVM's libraries sets both ways.
const std::map<std::string, bool PipelineTuningOptions::*> SwitchFields = {
    {"loop_interleaving", &PipelineTuningOptions::LoopInterleaving},
    {"loop_vectorization", &PipelineTuningOptions::LoopVectorization},
    {"slp_vectorization", &PipelineTuningOptions::SLPVectorization},
    {"loop_unrolling", &PipelineTuningOptions::LoopUnrolling},
    {"loop_fusion", &PipelineTuningOptions::LoopFusion},
    {"call_graph_profile", &PipelineTuningOptions::CallGraphProfile},
    {"unified_lto", &PipelineTuningOptions::UnifiedLTO},
};

PipelineTuningOptions tuned(PipelineTuningOptions Options, const Request &R) {
  for (auto &[Name, On] : R.Switches)
    Options.*SwitchFields.at(Name) = On;
  return Options;
}

/// Parsing default<O2> overwrites the vectoriser options in the builder's
/// private copy. This puts the user's values back, at the extension points that
/// every named pipeline passes before it adds the vectorisers.
void keepTuning(PassBuilder &Builder, const Request &R) {
  auto Restore = [&Builder, &R](auto &&...) {
    tuningOf(Builder) = tuned(tuningOf(Builder), R);
  };
  Builder.registerOptimizerEarlyEPCallback(Restore);
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(Restore);
}

} // namespace

void addPlugins(PassBuilder &Builder, const std::vector<std::string> &Paths) {
  for (const std::string &Path : Paths)
    load(Path).registerPassBuilderCallbacks(Builder);
}

void configure(const Request &R) {
  for (const std::string &Path : R.Plugins)
    load(Path);
  setOptions(R.Flags);
}

Optimizer::Optimizer(const Request &R, Input &In)
    : In(In), Standard(In.Context, R.DebugLogging, R.VerifyEach),
      Builder(In.Machine.get(), tuned({}, R), std::nullopt, &Callbacks) {
  Standard.registerCallbacks(Callbacks, &MAM);
  keepTuning(Builder, R);
  registerRefPrune(Builder);
  addPlugins(Builder, R.Plugins);
  registerAnalyses(R);
  if (!R.Pipeline.empty())
    refuseIfUnparsed(Builder.parsePassPipeline(Passes, R.Pipeline));
}

std::string Optimizer::spelledOut() {
  std::string Text;
  raw_string_ostream Out(Text);
  Passes.printPipeline(Out, [&](StringRef Class) {
    StringRef Name = Callbacks.getPassNameForClassName(Class);
    return Name.empty() ? Class : Name;
  });
  return Text;
}

void Optimizer::registerAnalyses(const Request &R) {
  const Triple &Target = In.Module->getTargetTriple();
  TargetOptions Options = In.Machine ? In.Machine->Options : TargetOptions();
  if (In.Machine) {
    MAM.registerPass([&] {
      return RuntimeLibraryAnalysis(Target, Options.ExceptionModel,
                                    Options.FloatABIType, Options.EABIVersion,
                                    Options.MCOptions.ABIName, Options.VecLib);
    });
    MAM.registerPass([] { return LibcallLoweringModuleAnalysis(); });
  }
  // The first registration of an analysis wins, so ours precede the builder's.
  AAManager AA;
  refuseIfUnparsed(Builder.parseAAPipeline(AA, R.AAPipeline));
  FAM.registerPass([&] { return std::move(AA); });
  FAM.registerPass([&] {
    return TargetLibraryAnalysis(TargetLibraryInfoImpl(Target, Options.VecLib));
  });
  Builder.registerModuleAnalyses(MAM);
  Builder.registerCGSCCAnalyses(CGAM);
  Builder.registerFunctionAnalyses(FAM);
  Builder.registerLoopAnalyses(LAM);
  Builder.crossRegisterProxies(LAM, FAM, CGAM, MAM);
}

} // namespace px
