#include "driver/Optimizer.h"
#include "driver/Options.h"
#include "driver/RefPrune.h"
#include "driver/ToolOptions.h"
#include "driver/Tuning.h"
#include "ir/PythonPass.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/LibcallLoweringInfo.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace px {
namespace {

PassPlugin loadPlugin(const std::string &Path) {
  Expected<PassPlugin> Plugin = PassPlugin::Load(Path);
  if (!Plugin)
    throw BadPipeline(toString(Plugin.takeError()));
  return *Plugin;
}

/// Registers the pass name module-declare-to-assign. clang runs
/// declare-to-assign on the whole module, which opt's pipelines cannot express,
/// and passexplorer/probes/inside/watching.py needs to repeat that step.
void registerModuleDeclareToAssign(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name != "module-declare-to-assign")
          return false;
        Passes.addPass(AssignmentTrackingPass());
        return true;
      });
}

} // namespace

void addPlugins(PassBuilder &Builder, const std::vector<std::string> &Paths) {
  for (const std::string &Path : Paths)
    loadPlugin(Path).registerPassBuilderCallbacks(Builder);
}

void configure(const Request &R) {
  for (const std::string &Path : R.Plugins)
    loadPlugin(Path);
  setOptions(R.Flags);
}

Optimizer::Optimizer(const Request &R, Input &In)
    : In(In), Standard(In.Context, R.DebugLogging, R.VerifyEach),
      Builder(In.Machine.get(), {}, profileOptions(), &Callbacks) {
  Standard.registerCallbacks(Callbacks, &MAM);
  applyTuning(Builder, R);
  registerRefPrune(Builder);
  registerModuleDeclareToAssign(Builder);
  registerPythonPasses(Builder, R);
  addPlugins(Builder, R.Plugins);
  applyExtensionPointOptions(Builder);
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
  TargetLibraryInfoImpl Library(Target, Options.VecLib);
  applyLibraryOptions(Library);
  FAM.registerPass([&] { return TargetLibraryAnalysis(Library); });
  Builder.registerModuleAnalyses(MAM);
  Builder.registerCGSCCAnalyses(CGAM);
  Builder.registerFunctionAnalyses(FAM);
  Builder.registerLoopAnalyses(LAM);
  Builder.crossRegisterProxies(LAM, FAM, CGAM, MAM);
}

} // namespace px
