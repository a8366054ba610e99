#include "analysis/Immediates.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace px {

/// Disassembles Code, skipping invalid bytes, and appends each immediate
/// operand.
static void addImmediates(const MCDisassembler &Disassembler,
                          ArrayRef<uint8_t> Code,
                          std::vector<int64_t> &Immediates) {
  while (!Code.empty()) {
    MCInst Instruction;
    uint64_t Size = 0;
    if (Disassembler.getInstruction(Instruction, Size, Code, 0, nulls()))
      for (const MCOperand &Operand : Instruction)
        if (Operand.isImm())
          Immediates.push_back(Operand.getImm());
    Code = Code.drop_front(std::clamp<size_t>(Size, 1, Code.size()));
  }
}

std::vector<int64_t> immediatesIn(const std::string &Path) {
  InitializeAllDisassemblers();
  auto File = expectedToStdOptional(object::ObjectFile::createObjectFile(Path));
  if (!File)
    return {};
  Triple TargetTriple = File->getBinary()->makeTriple();
  std::string Ignored;
  const Target *T = TargetRegistry::lookupTarget(TargetTriple, Ignored);
  if (!T)
    return {};
  std::unique_ptr<MCRegisterInfo> Registers(T->createMCRegInfo(TargetTriple));
  std::unique_ptr<MCAsmInfo> Syntax(
      T->createMCAsmInfo(*Registers, TargetTriple, {}));
  std::unique_ptr<MCSubtargetInfo> CPU(
      T->createMCSubtargetInfo(TargetTriple, "", ""));
  MCContext Context(TargetTriple, Syntax.get(), Registers.get(), CPU.get());
  std::unique_ptr<MCDisassembler> Disassembler(
      T->createMCDisassembler(*CPU, Context));
  std::vector<int64_t> Immediates;
  for (const object::SectionRef &Section : File->getBinary()->sections())
    if (auto Code = expectedToStdOptional(Section.getContents());
        Disassembler && Code && Section.isText())
      addImmediates(*Disassembler, arrayRefFromStringRef(*Code), Immediates);
  return Immediates;
}

} // namespace px
