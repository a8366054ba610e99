#include "driver/Backend.h"
#include "driver/Input.h"
#include "driver/Options.h"
#include "driver/ToolOptions.h"

#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/LinkAllAsmWriterComponents.h"
#include "llvm/CodeGen/LinkAllCodegenComponents.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace px {

// In a shell pipeline, opt and llc each have their own options. Here they share
// one process, so these two lists say how the options change when the back end
// begins.
static cl::list<std::string>
    NotForLlc("not-for-llc", cl::CommaSeparated,
              cl::desc("The names of options that only the optimiser gets"));
static cl::list<std::string>
    ForLlc("for-llc", cl::desc("An option that only the back end gets"));

/// Resets the options that only the optimiser gets, and sets the back end's.
static void switchToLlcOptions() {
  for (const std::string &Name :
       std::vector<std::string>(NotForLlc.begin(), NotForLlc.end()))
    if (cl::Option *Option = cl::getRegisteredOptions().lookup(Name))
      Option->reset();
  setOptions(std::vector<std::string>(ForLlc.begin(), ForLlc.end()));
}

Backend::Backend(const Request &R, StringRef Text) : R(R) {
  switchToLlcOptions();
  parse(Text);
  if (auto Model = Module->getCodeModel();
      Model && !codegen::getExplicitCodeModel())
    Machine->setCodeModel(*Model);
  if (auto Threshold = codegen::getExplicitLargeDataThreshold())
    Machine->setLargeDataThreshold(*Threshold);
  codegen::setFunctionAttributes(codegen::getCPUStr(),
                                 codegen::getFeaturesStr(), *Module);
}

/// Creates the target machine, and returns its data layout, or nothing if LLVM
/// lacks the target. With no triple this uses the host's, as llc does.
std::optional<std::string>
Backend::createTargetMachine(StringRef ModuleTriple) {
  std::string Name = tripleFor(R).empty() ? ModuleTriple.str() : tripleFor(R);
  Triple Wanted(Name.empty() ? sys::getDefaultTargetTriple() : Name);
  std::string Ignored;
  const Target *TheTarget =
      TargetRegistry::lookupTarget(codegen::getMArch(), Wanted, Ignored);
  if (!TheTarget)
    return std::nullopt;
  TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags(Wanted);
  applyAssemblyOptions(Options);
  Options.VerifyArgABICompliance = false;
  Machine.reset(TheTarget->createTargetMachine(
      Wanted, codegen::getCPUStr(), codegen::getFeaturesStr(), Options,
      codegen::getExplicitRelocModel(), codegen::getExplicitCodeModel(),
      CodeGenOpt::getLevel(R.CodegenLevel).value_or(CodeGenOptLevel::Default)));
  return Machine->createDataLayout().getStringRepresentation();
}

/// Parses the IR or MIR, and creates the target machine and the code generator.
void Backend::parse(StringRef Text) {
  SMDiagnostic Problem;
  auto KeepFirstError = [](const DiagnosticInfo *Info, void *Out) {
    if (auto *Parsing = dyn_cast<DiagnosticInfoMIRParser>(Info))
      if (auto &First = *static_cast<SMDiagnostic *>(Out);
          First.getMessage().empty())
        First = Parsing->getDiagnostic();
  };
  Context.setDiagnosticHandlerCallBack(KeepFirstError, &Problem);
  auto Layout = [&](StringRef ModuleTriple, StringRef) {
    return createTargetMachine(ModuleTriple);
  };
  std::unique_ptr<MIRParser> MIR;
  if (R.IsMIR) {
    MIR = createMIRParser(
        MemoryBuffer::getMemBuffer(Text, R.Name), Context, [](Function &F) {
          codegen::setFunctionAttributes(codegen::getCPUStr(),
                                         codegen::getFeaturesStr(), F);
        });
    Module = MIR->parseIRModule(Layout);
  } else {
    Module = parseIR(MemoryBufferRef(Text, R.Name), Problem, Context,
                     ParserCallbacks(Layout));
  }
  if (!Module)
    throw BadInput(Problem);
  if (!Machine)
    throw BadPipeline(
        "code generation needs a target, and LLVM has none for '" +
        (codegen::getMArch().empty() ? Module->getTargetTriple().str()
                                     : codegen::getMArch()) +
        "'");
  if (!tripleFor(R).empty())
    Module->setTargetTriple(Triple(tripleFor(R)));

  // Apple's clang sets this attribute, and upstream's AArch64 back end aborts
  // on it.
  for (Function &F : *Module)
    if (Machine->getTargetTriple().isAArch64() &&
        F.getFnAttribute("probe-stack").getValueAsString() == "__chkstk_darwin")
      F.removeFnAttr("probe-stack");

  MachineModuleInfo &MMI = Generator.emplace(*Module, *Machine).machineCode();
  applyLibraryOptions(Generator->Library);
  // The assembly printer sets this too, but only after the sections' labels
  // have been created.
  MMI.getContext().setUseNamesOnTempLabels(true);
  Machine->getObjFileLowering()->Initialize(MMI.getContext(), *Machine);
  if (MIR) {
    if (MIR->parseMachineFunctions(*Module, MMI))
      throw BadInput(Problem);
    // A snapshot has MIR only for the functions that the back end is working
    // on. llc would give the passes an empty body for each of the others.
    for (Function &F : *Module)
      if (!F.isDeclaration() && !MMI.getMachineFunction(F)) {
        F.deleteBody();
        F.setComdat(nullptr);
      }
  }
  Context.setDiagnosticHandlerCallBack(nullptr);
}

void initialiseBackends() {
  PassRegistry &Registry = *PassRegistry::getPassRegistry();
  initializeCore(Registry);
  initializeCodeGen(Registry);
  initializeScalarOpts(Registry);
  initializeVectorization(Registry);
  initializeTransformUtils(Registry);
  initializeExpandReductionsPass(Registry);
  initializeHardwareLoopsLegacyPass(Registry);
  initializeReplaceWithVeclibLegacyPass(Registry);
}

std::vector<std::tuple<std::string, std::string, bool>> backendPasses() {
  struct Lister : PassRegistrationListener {
    std::vector<std::tuple<std::string, std::string, bool>> Passes;
    void passEnumerate(const PassInfo *Info) override {
      Passes.emplace_back(Info->getPassArgument(), Info->getPassName(),
                          Info->isAnalysis());
    }
  } List;
  List.enumeratePasses();
  llvm::sort(List.Passes);
  return List.Passes;
}

} // namespace px
