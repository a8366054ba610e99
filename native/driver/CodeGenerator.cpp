#include "driver/CodeGenerator.h"
#include "driver/Failures.h"
#include "observe/LegacyProbes.h"
#include "record/PrintedText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ModuleSummaryAnalysis.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/ScopedNoAliasAA.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/PassInfo.h"

using namespace llvm;

namespace px {

CodeGenerator::CodeGenerator(llvm::Module &M, TargetMachine &Machine)
    : Module(M), Library(M.getTargetTriple(), Machine.Options.VecLib),
      Machine(Machine), MMI(new MachineModuleInfoWrapperPass(&Machine)) {}

void CodeGenerator::addLibraries() {
  const Triple &Target = Module.getTargetTriple();
  const TargetOptions &Options = Machine.Options;
  Passes.add(new TargetLibraryInfoWrapperPass(Library));
  Passes.add(new RuntimeLibraryInfoWrapper(
      Target, Options.ExceptionModel, Options.FloatABIType, Options.EABIVersion,
      Options.MCOptions.ABIName, Options.VecLib));
  if (Summary)
    Passes.add(createImmutableModuleSummaryIndexWrapperPass(Summary));
}

void CodeGenerator::addAliasAnalyses() {
  if (Machine.getOptLevel() == CodeGenOptLevel::None)
    return;
  Passes.add(createTypeBasedAAWrapperPass());
  Passes.add(createScopedNoAliasAAWrapperPass());
}

uint64_t CodeGenerator::codeSize() {
  addLibraries();
  auto *Bytes = new SmallString<0>;
  auto *Out = new raw_svector_ostream(*Bytes);
  if (Machine.addPassesToEmitFile(Passes, *Out, nullptr,
                                  CodeGenFileType::ObjectFile,
                                  /*DisableVerify=*/true, MMI))
    throw BadPipeline("the target " + Module.getTargetTriple().str() +
                      " cannot write object files");
  Passes.run(Module);
  auto Object =
      object::ObjectFile::createObjectFile(MemoryBufferRef(*Bytes, ""));
  if (!Object)
    throw BadPipeline(toString(Object.takeError()));
  uint64_t Size = 0;
  for (const object::SectionRef &Section : (*Object)->sections())
    Size += Section.isText() ? Section.getSize() : 0;
  return Size;
}

std::string CodeGenerator::assembly(StepTracker &Steps, bool Verify) {
  addLibraries();
  // The stream outlives this call, in the assembly printer.
  auto *Text = new SmallString<0>;
  auto *Out = new raw_svector_ostream(*Text);
  if (Machine.addPassesToEmitFile(Passes, *Out, nullptr,
                                  CodeGenFileType::AssemblyFile, !Verify, MMI))
    throw BadPipeline("the target " + Module.getTargetTriple().str() +
                      " cannot write assembly");
  LegacyProbes Probes(Passes, machineCode(), Steps, Module.getContext(),
                      /*CheckStages=*/false);
  Probes.OnLast = [&] { Steps.AfterStage.call(); };
  Passes.run(Module);
  return Text->str().str();
}

std::string CodeGenerator::runPasses(StepTracker &Steps, StringRef Names) {
  addLibraries();
  TargetPassConfig *Config = Machine.createPassConfig(Passes);
  Passes.add(Config);
  Passes.add(MMI);
  Config->printAndVerify("");
  for (StringRef Name : split(Names, ',')) {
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
  std::string Text;
  LegacyProbes Probes(Passes, machineCode(), Steps, Module.getContext(),
                      /*CheckStages=*/true);
  Probes.OnLast = [&] {
    Steps.AfterStage.call();
    Text = print();
  };
  Passes.run(Module);
  return Text;
}

std::string CodeGenerator::print() {
  std::string Functions, Text;
  raw_string_ostream Bodies(Functions), Out(Text);
  for (const Function &F : Module)
    if (auto *MF = machineCode().getMachineFunction(F); MF && !MF->empty())
      printMIR(Bodies, machineCode(), *MF);
  if (Functions.empty())
    return px::print(Module);
  printMIR(Out, Module);
  return Text + Functions;
}

} // namespace px
