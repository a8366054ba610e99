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

static void addImmediates(const MCDisassembler &Reader, ArrayRef<uint8_t> Code,
                          std::vector<int64_t> &Found) {
  while (!Code.empty()) {
    MCInst Instruction;
    uint64_t Size = 0;
    if (Reader.getInstruction(Instruction, Size, Code, 0, nulls()))
      for (const MCOperand &Operand : Instruction)
        if (Operand.isImm())
          Found.push_back(Operand.getImm());
    Code = Code.drop_front(std::clamp<size_t>(Size, 1, Code.size()));
  }
}

std::vector<int64_t> immediatesIn(const std::string &Path) {
  InitializeAllDisassemblers();
  auto File = expectedToStdOptional(object::ObjectFile::createObjectFile(Path));
  if (!File)
    return {};
  Triple Machine = File->getBinary()->makeTriple();
  std::string Ignored;
  const Target *T = TargetRegistry::lookupTarget(Machine, Ignored);
  if (!T)
    return {};
  std::unique_ptr<MCRegisterInfo> Registers(T->createMCRegInfo(Machine));
  std::unique_ptr<MCAsmInfo> Syntax(
      T->createMCAsmInfo(*Registers, Machine, {}));
  std::unique_ptr<MCSubtargetInfo> CPU(
      T->createMCSubtargetInfo(Machine, "", ""));
  MCContext Context(Machine, Syntax.get(), Registers.get(), CPU.get());
  std::unique_ptr<MCDisassembler> Reader(
      T->createMCDisassembler(*CPU, Context));
  std::vector<int64_t> Found;
  for (const object::SectionRef &Section : File->getBinary()->sections())
    if (auto Code = expectedToStdOptional(Section.getContents());
        Reader && Code && Section.isText())
      addImmediates(*Reader, arrayRefFromStringRef(*Code), Found);
  return Found;
}

} // namespace px
