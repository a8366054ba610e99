#include "driver/ToolOptions.h"
#include "driver/Failures.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace px {
namespace {

/// A cl::opt that is constructed from its name and its help text.
template <typename Type> struct Option : cl::opt<Type> {
  template <typename... Modifiers>
  Option(const char *Name, const char *Help, const Modifiers &...More)
      : cl::opt<Type>(StringRef(Name), cl::desc(Help), More...) {}
};
using Text = Option<std::string>;
using Switch = Option<bool>;

Text TripleName("mtriple", "The target triple, in place of the module's");
Text Layout("data-layout", "The data layout, in place of the module's");
Option<unsigned> CodegenLevel("codegen-opt-level",
                              "The level of the optimiser's target machine");
Switch StripDebug("strip-debug", "Remove debug information before any pass");
Switch StripNamed("strip-named-metadata",
                  "Remove named metadata before any pass");
Switch NoTypeMap("disable-debug-info-type-map",
                 "Do not merge debug types that have one identifier");
Switch Hotness("pass-remarks-with-hotness",
               "Give profile counts in printed remarks");

Switch NoBuiltins("disable-simplify-libcalls",
                  "Assume nothing of any library function");
cl::list<std::string>
    Disabled("disable-builtin",
             cl::desc("Assume nothing of this library function"));
cl::list<std::string>
    Enabled("enable-builtin",
            cl::desc("Assume that the target has this library function"));

Option<PGOOptions::PGOAction> Profiling(
    "pgo-kind", "What the named pipelines do with a profile",
    cl::values(clEnumValN(PGOOptions::NoAction, "nopgo", ""),
               clEnumValN(PGOOptions::IRInstr, "pgo-instr-gen-pipeline", ""),
               clEnumValN(PGOOptions::IRUse, "pgo-instr-use-pipeline", ""),
               clEnumValN(PGOOptions::SampleUse, "pgo-sample-use-pipeline",
                          "")));
Option<PGOOptions::CSPGOAction> ContextProfiling(
    "cspgo-kind", "What they do with a context-sensitive profile",
    cl::values(
        clEnumValN(PGOOptions::NoCSAction, "nocspgo", ""),
        clEnumValN(PGOOptions::CSIRInstr, "cspgo-instr-gen-pipeline", ""),
        clEnumValN(PGOOptions::CSIRUse, "cspgo-instr-use-pipeline", "")));
Option<PGOOptions::ColdFuncOpt> ColdFunctions(
    "pgo-cold-func-opt",
    "The attribute for functions that a profile shows to be cold",
    cl::values(clEnumValN(PGOOptions::ColdFuncOpt::Default, "default", ""),
               clEnumValN(PGOOptions::ColdFuncOpt::OptSize, "optsize", ""),
               clEnumValN(PGOOptions::ColdFuncOpt::MinSize, "minsize", ""),
               clEnumValN(PGOOptions::ColdFuncOpt::OptNone, "optnone", "")));
Text Profile("profile-file", "The profile for -pgo-kind");
Text ContextProfile("cs-profilegen-file",
                    "The profile for -cspgo-kind to write");
Text Remapping("profile-remapping-file", "How a profile's names have changed");
Text MemoryProfile("memory-profile-file", "A memory profile to use");
Switch ProfilingInfo("debug-info-for-profiling",
                     "Add debug information for sampling");
Switch Probes("pseudo-probe-for-profiling", "Add pseudo probes for sampling");

struct ExtensionPoint : Text {
  explicit ExtensionPoint(const char *Name)
      : Text(Name, "Passes for this point of the named pipelines") {}
};
ExtensionPoint Peephole("passes-ep-peephole"),
    LateLoop("passes-ep-late-loop-optimizations"),
    LoopEnd("passes-ep-loop-optimizer-end"),
    ScalarLate("passes-ep-scalar-optimizer-late"),
    CGSCCLate("passes-ep-cgscc-optimizer-late"),
    VectorizerStart("passes-ep-vectorizer-start"),
    VectorizerEnd("passes-ep-vectorizer-end"),
    PipelineStart("passes-ep-pipeline-start"),
    EarlySimplification("passes-ep-pipeline-early-simplification"),
    OptimizerEarly("passes-ep-optimizer-early"),
    OptimizerLast("passes-ep-optimizer-last"),
    LTOEarly("passes-ep-full-link-time-optimization-early"),
    LTOLast("passes-ep-full-link-time-optimization-last");

Switch Verbose("asm-verbose", "Put comments in the assembly", cl::init(true));
Switch KeepsComments("preserve-as-comments",
                     "Keep the comments of inline assembly", cl::init(true));
Switch Encodings("show-mc-encoding",
                 "Put each instruction's bytes in the assembly");
Switch Directories("dwarf-directory",
                   "Give the folder apart in .file directives", cl::init(true));
Option<unsigned> Variant("output-asm-variant", "The assembly's syntax");
Text Binutils("binutils-version",
              "The oldest binutils that must take the assembly");
Text SplitDwarf("split-dwarf-file", "The name of the .dwo file");
cl::list<std::string>
    PrinterOptions("M", cl::desc("An option for the instruction printer"));
cl::list<std::string>
    Includes("I", cl::desc("A folder for inline assembly's .include"),
             cl::Prefix);

/// Adds the pipeline Passes at one extension point. Register is the member of
/// PassBuilder that registers a callback for that point.
template <typename Manager, typename Registrar>
void addAtExtensionPoint(PassBuilder &Builder, const std::string &Passes,
                         Registrar Register) {
  if (Passes.empty())
    return;
  Manager Trial;
  refuseIfUnparsed(Builder.parsePassPipeline(Trial, Passes));
  (Builder.*Register)([&Builder, &Passes](Manager &Into, auto...) {
    cantFail(Builder.parsePassPipeline(Into, Passes));
  });
}

LibFunc libraryFunction(const TargetLibraryInfoImpl &Library, StringRef Name) {
  LibFunc Function;
  if (!Library.getLibFunc(Name, Function))
    throw BadPipeline("LLVM knows no library function '" + Name.str() + "'");
  return Function;
}

} // namespace

std::string tripleOption() {
  return TripleName.empty() ? "" : Triple::normalize(TripleName);
}

std::string dataLayoutOption() { return Layout; }

unsigned codegenLevelOption() { return CodegenLevel; }

std::optional<PGOOptions> profileOptions() {
  bool HasAction = Profiling != PGOOptions::NoAction;
  bool UsesProfile =
      Profiling == PGOOptions::IRUse || Profiling == PGOOptions::SampleUse;
  if (UsesProfile && Profile.empty())
    throw BadPipeline("this -pgo-kind needs -profile-file");
  if (ContextProfiling == PGOOptions::CSIRInstr && ContextProfile.empty())
    throw BadPipeline("this -cspgo-kind needs -cs-profilegen-file");
  if (ContextProfiling != PGOOptions::NoCSAction &&
      Profiling != PGOOptions::IRUse &&
      (HasAction || ContextProfiling == PGOOptions::CSIRUse))
    throw BadPipeline(
        "this -cspgo-kind goes with -pgo-kind=pgo-instr-use-pipeline");
  if (!HasAction && ContextProfiling == PGOOptions::NoCSAction &&
      !ProfilingInfo && !Probes && MemoryProfile.empty())
    return std::nullopt;
  return PGOOptions(HasAction ? Profile.getValue() : "", ContextProfile,
                    Remapping, MemoryProfile, Profiling, ContextProfiling,
                    ColdFunctions, ProfilingInfo && !HasAction,
                    Probes && !HasAction);
}

void applyLibraryOptions(TargetLibraryInfoImpl &Library) {
  if (NoBuiltins)
    return Library.disableAllFunctions();
  for (const std::string &Name : Disabled)
    Library.setUnavailable(libraryFunction(Library, Name));
  for (const std::string &Name : Enabled)
    Library.setAvailable(libraryFunction(Library, Name));
}

void applyExtensionPointOptions(PassBuilder &Builder) {
  using B = PassBuilder;
  addAtExtensionPoint<FunctionPassManager>(Builder, Peephole,
                                           &B::registerPeepholeEPCallback);
  addAtExtensionPoint<LoopPassManager>(
      Builder, LateLoop, &B::registerLateLoopOptimizationsEPCallback);
  addAtExtensionPoint<LoopPassManager>(Builder, LoopEnd,
                                       &B::registerLoopOptimizerEndEPCallback);
  addAtExtensionPoint<FunctionPassManager>(
      Builder, ScalarLate, &B::registerScalarOptimizerLateEPCallback);
  addAtExtensionPoint<CGSCCPassManager>(
      Builder, CGSCCLate, &B::registerCGSCCOptimizerLateEPCallback);
  addAtExtensionPoint<FunctionPassManager>(
      Builder, VectorizerStart, &B::registerVectorizerStartEPCallback);
  addAtExtensionPoint<FunctionPassManager>(Builder, VectorizerEnd,
                                           &B::registerVectorizerEndEPCallback);
  addAtExtensionPoint<ModulePassManager>(Builder, PipelineStart,
                                         &B::registerPipelineStartEPCallback);
  addAtExtensionPoint<ModulePassManager>(
      Builder, EarlySimplification,
      &B::registerPipelineEarlySimplificationEPCallback);
  addAtExtensionPoint<ModulePassManager>(Builder, OptimizerEarly,
                                         &B::registerOptimizerEarlyEPCallback);
  addAtExtensionPoint<ModulePassManager>(Builder, OptimizerLast,
                                         &B::registerOptimizerLastEPCallback);
  addAtExtensionPoint<ModulePassManager>(
      Builder, LTOEarly, &B::registerFullLinkTimeOptimizationEarlyEPCallback);
  addAtExtensionPoint<ModulePassManager>(
      Builder, LTOLast, &B::registerFullLinkTimeOptimizationLastEPCallback);
}

void applyContextOptions(LLVMContext &Context) {
  if (!NoTypeMap)
    Context.enableDebugTypeODRUniquing();
  Context.setDiagnosticsHotnessRequested(Hotness);
}

void applyStripOptions(Module &M) {
  if (StripDebug)
    StripDebugInfo(M);
  while (StripNamed && !M.named_metadata_empty())
    M.eraseNamedMetadata(&*M.named_metadata_begin());
}

void applyAssemblyOptions(TargetOptions &Options) {
  Options.BinutilsVersion = TargetMachine::parseBinutilsVersion(Binutils);
  MCTargetOptions &MC = Options.MCOptions;
  MC.AsmVerbose = Verbose;
  MC.PreserveAsmComments = KeepsComments;
  MC.ShowMCEncoding = Encodings;
  MC.SplitDwarfFile = SplitDwarf;
  MC.InstPrinterOptions = PrinterOptions;
  MC.IASSearchPaths = Includes;
  if (Variant.getNumOccurrences())
    MC.OutputAsmVariant = Variant;
  if (!Directories.getNumOccurrences())
    MC.MCUseDwarfDirectory = MCTargetOptions::DefaultDwarfDirectory;
  else if (Directories)
    MC.MCUseDwarfDirectory = MCTargetOptions::EnableDwarfDirectory;
  else
    MC.MCUseDwarfDirectory = MCTargetOptions::DisableDwarfDirectory;
}

} // namespace px
