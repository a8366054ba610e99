#include "analysis/Cycles.h"
#include "driver/Failures.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/MCA/Context.h"
#include "llvm/MCA/InstrBuilder.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace px {
namespace {

/// The number of cycles that llvm-mca assumes for a call.
constexpr unsigned CallLatency = 100;

/// A streamer that only collects the instructions that the assembler parses.
struct InstructionCollector final : MCStreamer {
  std::vector<MCInst> Instructions;

  explicit InstructionCollector(MCContext &Context) : MCStreamer(Context) {}
  void emitInstruction(const MCInst &I, const MCSubtargetInfo &) override {
    Instructions.push_back(I);
  }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}
};

/// Takes ownership of a target's subclass of Kind, or creates a plain Kind if
/// the target has none.
template <typename Kind, typename... Arguments>
std::unique_ptr<Kind> targetSpecificOrDefault(Kind *TargetSpecific,
                                              Arguments &...Given) {
  return std::unique_ptr<Kind>(TargetSpecific ? TargetSpecific
                                              : new Kind(Given...));
}

/// The MC layer's description of one CPU.
struct Processor {
  const Target &TheTarget;
  Triple Name;
  MCTargetOptions Options;
  std::unique_ptr<MCSubtargetInfo> STI;
  std::unique_ptr<MCRegisterInfo> MRI{TheTarget.createMCRegInfo(Name)};
  std::unique_ptr<MCAsmInfo> MAI{
      TheTarget.createMCAsmInfo(*MRI, Name, Options)};
  std::unique_ptr<MCInstrInfo> MII{TheTarget.createMCInstrInfo()};
  std::unique_ptr<MCInstrAnalysis> MIA{
      TheTarget.createMCInstrAnalysis(MII.get())};

  using Result = std::tuple<unsigned, unsigned, unsigned, std::string>;
  Result assembleAndRun(StringRef Text, unsigned Iterations) const;
  Result run(ArrayRef<MCInst> Code, unsigned Iterations) const;
};

/// Parses assembly, and simulates it.
Processor::Result Processor::assembleAndRun(StringRef Text,
                                            unsigned Iterations) const {
  SourceMgr Sources;
  std::string Problem;
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Text), SMLoc());
  Sources.setDiagHandler(
      [](const SMDiagnostic &Diagnostic, void *Message) {
        *static_cast<std::string *>(Message) = Diagnostic.getMessage().str();
      },
      &Problem);
  MCContext Context(Name, MAI.get(), MRI.get(), STI.get(), &Sources);
  std::unique_ptr<MCObjectFileInfo> Sections(
      TheTarget.createMCObjectFileInfo(Context, /*PIC=*/false));
  Context.setObjectFileInfo(Sections.get());
  InstructionCollector Code(Context);
  TheTarget.createNullTargetStreamer(Code);
  std::unique_ptr<MCAsmParser> Parser(
      createMCAsmParser(Sources, Context, Code, *MAI));
  std::unique_ptr<MCTargetAsmParser> TargetParser(
      TheTarget.createMCAsmParser(*STI, *Parser, *MII, Options));
  Parser->setTargetParser(*TargetParser);
  if (Parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true))
    return {0, 0, 0, Problem};
  return Code.Instructions.empty() ? Result()
                                   : run(Code.Instructions, Iterations);
}

/// Simulates Iterations runs of Code.
Processor::Result Processor::run(ArrayRef<MCInst> Code,
                                 unsigned Iterations) const {
  auto Instruments = targetSpecificOrDefault(
      TheTarget.createInstrumentManager(*STI, *MII), *STI, *MII);
  auto PostProcessor = targetSpecificOrDefault(
      TheTarget.createInstrPostProcess(*STI, *MII), *STI, *MII);
  mca::InstrBuilder Builder(*STI, *MII, *MRI, MIA.get(), *Instruments,
                            CallLatency);
  SmallVector<std::unique_ptr<mca::Instruction>> Lowered;
  // An "instrument" is a setting that an instruction such as vsetvli makes for
  // those that follow it.
  MapVector<StringRef, mca::UniqueInstrument> Active;
  unsigned MicroOperations = 0;
  for (const MCInst &I : Code) {
    for (mca::UniqueInstrument &New : Instruments->createInstruments(I))
      Active[New->getDesc()].swap(New);
    SmallVector<mca::Instrument *> Applying;
    for (auto &[Kind, Instrument] : Active)
      Applying.push_back(Instrument.get());
    auto Built = Builder.createInstruction(I, Applying);
    if (!Built)
      return {0, Code.size(), 0, toString(Built.takeError())};
    PostProcessor->postProcessInstruction(**Built, I);
    MicroOperations += (*Built)->getDesc().NumMicroOps;
    Lowered.push_back(std::move(*Built));
  }
  mca::CircularSourceMgr Source(Lowered, Iterations);
  auto Behaviour = targetSpecificOrDefault(
      TheTarget.createCustomBehaviour(*STI, Source, *MII), *STI, Source, *MII);
  mca::Context Hardware(*MRI, *STI);
  mca::PipelineOptions Defaults(0, 0, 0, 0, 0, 0, /*NoAlias=*/true);
  Expected<unsigned> Cycles =
      Hardware.createDefaultPipeline(Defaults, Source, *Behaviour)->run();
  if (!Cycles)
    return {0, Code.size(), 0, toString(Cycles.takeError())};
  return {*Cycles, Code.size(), MicroOperations, ""};
}

} // namespace

std::vector<Processor::Result> simulate(const std::string &TripleName,
                                        const std::string &CPU,
                                        const std::string &Features,
                                        const std::vector<std::string> &Pieces,
                                        unsigned Iterations) {
  InitializeAllTargetMCAs();
  Triple Name(TripleName);
  std::string Problem;
  const Target *TheTarget = TargetRegistry::lookupTarget(Name, Problem);
  if (!TheTarget || !TheTarget->hasMCAsmParser())
    throw BadPipeline("LLVM cannot read assembly for " + TripleName);
  Processor Model{*TheTarget,
                  Name,
                  {},
                  std::unique_ptr<MCSubtargetInfo>(
                      TheTarget->createMCSubtargetInfo(Name, CPU, Features))};
  if (!Model.STI->isCPUStringValid(CPU) ||
      !Model.STI->getSchedModel().hasInstrSchedModel()) {
    std::vector<std::string> Choices;
    for (auto &Description : Model.STI->getAllProcessorDescriptions())
      if (Description.SchedModel->hasInstrSchedModel())
        Choices.push_back(Description.Key);
    throw BadPipeline("LLVM has no model of the CPU '" + CPU + "' for " +
                          TripleName,
                      Cause::UnknownTargetName, CPU, Choices);
  }
  std::vector<Processor::Result> Results;
  for (const std::string &Piece : Pieces)
    Results.push_back(Model.assembleAndRun(Piece, Iterations));
  return Results;
}

} // namespace px
