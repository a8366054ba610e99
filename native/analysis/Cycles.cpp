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

/// llvm-mca's guess at how long a call takes.
constexpr unsigned CallLatency = 100;

struct Collector final : MCStreamer {
  std::vector<MCInst> Instructions;

  explicit Collector(MCContext &Context) : MCStreamer(Context) {}
  void emitInstruction(const MCInst &I, const MCSubtargetInfo &) override {
    Instructions.push_back(I);
  }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}
};

/// A target's own kind of something, or else the plain kind.
template <typename Kind, typename... Arguments>
std::unique_ptr<Kind> ownOr(Kind *Own, Arguments &...Given) {
  return std::unique_ptr<Kind>(Own ? Own : new Kind(Given...));
}

struct Processor {
  const Target &Own;
  Triple Name;
  MCTargetOptions Options;
  std::unique_ptr<MCSubtargetInfo> STI;
  std::unique_ptr<MCRegisterInfo> MRI{Own.createMCRegInfo(Name)};
  std::unique_ptr<MCAsmInfo> MAI{Own.createMCAsmInfo(*MRI, Name, Options)};
  std::unique_ptr<MCInstrInfo> MII{Own.createMCInstrInfo()};
  std::unique_ptr<MCInstrAnalysis> MIA{Own.createMCInstrAnalysis(MII.get())};

  using Result = std::tuple<unsigned, unsigned, unsigned, std::string>;
  Result assembleAndRun(StringRef Text, unsigned Iterations) const;
  Result run(ArrayRef<MCInst> Code, unsigned Iterations) const;
};

Processor::Result Processor::assembleAndRun(StringRef Text,
                                            unsigned Iterations) const {
  SourceMgr Sources;
  std::string Problem;
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Text), SMLoc());
  Sources.setDiagHandler(
      [](const SMDiagnostic &Said, void *Kept) {
        *static_cast<std::string *>(Kept) = Said.getMessage().str();
      },
      &Problem);
  MCContext Context(Name, MAI.get(), MRI.get(), STI.get(), &Sources);
  std::unique_ptr<MCObjectFileInfo> Sections(
      Own.createMCObjectFileInfo(Context, /*PIC=*/false));
  Context.setObjectFileInfo(Sections.get());
  Collector Code(Context);
  Own.createNullTargetStreamer(Code);
  std::unique_ptr<MCAsmParser> Parser(
      createMCAsmParser(Sources, Context, Code, *MAI));
  std::unique_ptr<MCTargetAsmParser> OwnParser(
      Own.createMCAsmParser(*STI, *Parser, *MII, Options));
  Parser->setTargetParser(*OwnParser);
  if (Parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true))
    return {0, 0, 0, Problem};
  return Code.Instructions.empty() ? Result()
                                   : run(Code.Instructions, Iterations);
}

Processor::Result Processor::run(ArrayRef<MCInst> Code,
                                 unsigned Iterations) const {
  auto Instruments = ownOr(Own.createInstrumentManager(*STI, *MII), *STI, *MII);
  auto Finisher = ownOr(Own.createInstrPostProcess(*STI, *MII), *STI, *MII);
  mca::InstrBuilder Builder(*STI, *MII, *MRI, MIA.get(), *Instruments,
                            CallLatency);
  SmallVector<std::unique_ptr<mca::Instruction>> Lowered;
  // What an instruction such as vsetvli says of those that follow it.
  MapVector<StringRef, mca::UniqueInstrument> Active;
  unsigned MicroOperations = 0;
  for (const MCInst &I : Code) {
    for (mca::UniqueInstrument &New : Instruments->createInstruments(I))
      Active[New->getDesc()].swap(New);
    SmallVector<mca::Instrument *> Applying;
    for (auto &[Kind, Each] : Active)
      Applying.push_back(Each.get());
    auto Made = Builder.createInstruction(I, Applying);
    if (!Made)
      return {0, Code.size(), 0, toString(Made.takeError())};
    Finisher->postProcessInstruction(**Made, I);
    MicroOperations += (*Made)->getDesc().NumMicroOps;
    Lowered.push_back(std::move(*Made));
  }
  mca::CircularSourceMgr Source(Lowered, Iterations);
  auto Behaviour =
      ownOr(Own.createCustomBehaviour(*STI, Source, *MII), *STI, Source, *MII);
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
  const Target *Own = TargetRegistry::lookupTarget(Name, Problem);
  if (!Own || !Own->hasMCAsmParser())
    throw BadPipeline("LLVM cannot read assembly for " + TripleName);
  Processor Model{*Own,
                  Name,
                  {},
                  std::unique_ptr<MCSubtargetInfo>(
                      Own->createMCSubtargetInfo(Name, CPU, Features))};
  if (!Model.STI->isCPUStringValid(CPU) ||
      !Model.STI->getSchedModel().hasInstrSchedModel()) {
    std::vector<std::string> Choices;
    for (auto &Each : Model.STI->getAllProcessorDescriptions())
      if (Each.SchedModel->hasInstrSchedModel())
        Choices.push_back(Each.Key);
    throw BadPipeline("LLVM has no model of the CPU '" + CPU + "' for " +
                          TripleName,
                      Cause::UnknownTargetName, CPU, Choices);
  }
  std::vector<Processor::Result> All;
  for (const std::string &Piece : Pieces)
    All.push_back(Model.assembleAndRun(Piece, Iterations));
  return All;
}

} // namespace px
