#include "driver/Backend.h"
#include "driver/Input.h"
#include "observe/LegacyProbes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/LinkAllAsmWriterComponents.h"
#include "llvm/CodeGen/LinkAllCodegenComponents.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/PassInfo.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace px {

Backend::Backend(const Request &R, StringRef Text) : R(R) {
  parse(Text);
  if (auto Model = Module->getCodeModel();
      Model && !codegen::getExplicitCodeModel())
    Machine->setCodeModel(*Model);
  if (auto Threshold = codegen::getExplicitLargeDataThreshold())
    Machine->setLargeDataThreshold(*Threshold);
  codegen::setFunctionAttributes(codegen::getCPUStr(),
                                 codegen::getFeaturesStr(), *Module);
}

/// Makes the machine, and returns its data layout. With no triple, llc takes
/// this machine's.
std::optional<std::string> Backend::createTargetMachine(StringRef OwnTriple) {
  std::string Name =
      R.Triple.empty() ? OwnTriple.str() : Triple::normalize(R.Triple);
  Triple Wanted(Name.empty() ? sys::getDefaultTargetTriple() : Name);
  std::string Ignored;
  const Target *Found = TargetRegistry::lookupTarget(Wanted, Ignored);
  if (!Found)
    return std::nullopt;
  TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags(Wanted);
  Options.BinutilsVersion = TargetMachine::parseBinutilsVersion("");
  Options.MCOptions.AsmVerbose = Options.MCOptions.PreserveAsmComments = true;
  Options.MCOptions.MCUseDwarfDirectory =
      MCTargetOptions::DefaultDwarfDirectory;
  Options.VerifyArgABICompliance = false;
  Machine.reset(Found->createTargetMachine(
      Wanted, codegen::getCPUStr(), codegen::getFeaturesStr(), Options,
      codegen::getExplicitRelocModel(), codegen::getExplicitCodeModel(),
      CodeGenOpt::getLevel(R.CodegenLevel).value_or(CodeGenOptLevel::Default)));
  return Machine->createDataLayout().getStringRepresentation();
}

void Backend::parse(StringRef Text) {
  SMDiagnostic Problem;
  auto Complain = [](const DiagnosticInfo *Info, void *Out) {
    if (auto *Parsing = dyn_cast<DiagnosticInfoMIRParser>(Info))
      if (auto &First = *static_cast<SMDiagnostic *>(Out);
          First.getMessage().empty())
        First = Parsing->getDiagnostic();
  };
  Context.setDiagnosticHandlerCallBack(Complain, &Problem);
  auto Layout = [&](StringRef OwnTriple, StringRef) {
    return createTargetMachine(OwnTriple);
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
        Module->getTargetTriple().str() + "'");
  if (!R.Triple.empty())
    Module->setTargetTriple(Machine->getTargetTriple());

  MMI = new MachineModuleInfoWrapperPass(Machine.get());
  // The assembly printer asks for this too, but after the sections' labels are
  // made.
  machineCode().getContext().setUseNamesOnTempLabels(true);
  Machine->getObjFileLowering()->Initialize(machineCode().getContext(),
                                            *Machine);
  if (MIR) {
    if (MIR->parseMachineFunctions(*Module, machineCode()))
      throw BadInput(Problem);
    // A snapshot has MIR only for the functions that the back end is at work
    // on. llc would hand passes an empty body for the others.
    for (Function &F : *Module)
      if (!F.isDeclaration() && !machineCode().getMachineFunction(F)) {
        F.deleteBody();
        F.setComdat(nullptr);
      }
  }
  Context.setDiagnosticHandlerCallBack(nullptr);
}

void Backend::addNamedPasses() {
  TargetPassConfig *Config = Machine->createPassConfig(Passes);
  Passes.add(Config);
  Passes.add(MMI);
  Config->printAndVerify("");
  for (StringRef Name : split(R.Pipeline, ',')) {
    if (Name.empty())
      continue;
    const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Name);
    if (!Info || !Info->getNormalCtor())
      throw BadPipeline("'" + Name.str() + "' cannot be run by its name");
    Config->addMachinePrePasses();
    Passes.add(Info->createPass());
    Config->addMachinePostPasses("After " + Info->getPassName().str());
  }
  Config->setInitialized();
}

void Backend::addLibraries() {
  const Triple &Target = Module->getTargetTriple();
  const TargetOptions &Options = Machine->Options;
  Passes.add(new TargetLibraryInfoWrapperPass(
      TargetLibraryInfoImpl(Target, Options.VecLib)));
  Passes.add(new RuntimeLibraryInfoWrapper(
      Target, Options.ExceptionModel, Options.FloatABIType, Options.EABIVersion,
      Options.MCOptions.ABIName, Options.VecLib));
}

uint64_t Backend::codeSize() {
  addLibraries();
  auto *Bytes = new SmallString<0>;
  auto *Out = new raw_svector_ostream(*Bytes);
  if (Machine->addPassesToEmitFile(Passes, *Out, nullptr,
                                   CodeGenFileType::ObjectFile,
                                   /*DisableVerify=*/true, MMI))
    throw BadPipeline("the target " + Module->getTargetTriple().str() +
                      " cannot write object files");
  Passes.run(*Module);
  auto Object =
      object::ObjectFile::createObjectFile(MemoryBufferRef(*Bytes, R.Name));
  if (!Object)
    throw BadPipeline(toString(Object.takeError()));
  uint64_t Size = 0;
  for (const object::SectionRef &Section : (*Object)->sections())
    Size += Section.isText() ? Section.getSize() : 0;
  return Size;
}

std::string Backend::run(StepTracker &Steps) {
  addLibraries();
  // The stream outlives this call, in the assembly printer.
  auto *Text = new SmallString<0>;
  auto *Out = new raw_svector_ostream(*Text);
  bool IsWhole = R.CodegenLevel >= 0;
  if (!IsWhole)
    addNamedPasses();
  else if (Machine->addPassesToEmitFile(Passes, *Out, nullptr,
                                        CodeGenFileType::AssemblyFile,
                                        /*DisableVerify=*/false, MMI))
    throw BadPipeline("the target " + Module->getTargetTriple().str() +
                      " cannot write assembly");
  LegacyProbes Probes(Passes, machineCode(), Steps, Context,
                      /*CheckStages=*/!IsWhole);
  Probes.OnLast = [&] {
    Steps.AfterStage.call();
    if (!IsWhole)
      *Out << print();
  };
  Passes.run(*Module);
  return Text->str().str();
}

std::string Backend::print() {
  std::string Functions, Text;
  raw_string_ostream Bodies(Functions), Out(Text);
  for (const Function &F : *Module)
    if (auto *MF = machineCode().getMachineFunction(F); MF && !MF->empty())
      printMIR(Bodies, machineCode(), *MF);
  if (Functions.empty())
    return px::print(*Module);
  printMIR(Out, *Module);
  return Text + Functions;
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
    std::vector<std::tuple<std::string, std::string, bool>> Found;
    void passEnumerate(const PassInfo *Info) override {
      Found.emplace_back(Info->getPassArgument(), Info->getPassName(),
                         Info->isAnalysis());
    }
  } List;
  List.enumeratePasses();
  llvm::sort(List.Found);
  return List.Found;
}

} // namespace px
