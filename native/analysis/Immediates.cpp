#include "analysis/Immediates.h"
#include "analysis/Disassembler.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCInst.h"

using namespace llvm;

namespace px {

/// Disassembles Code, skipping invalid bytes, and appends each immediate
/// operand.
static void addImmediates(const MCDisassembler &Decoder, ArrayRef<uint8_t> Code,
                          std::vector<int64_t> &Immediates) {
  while (!Code.empty()) {
    MCInst Instruction;
    uint64_t Size = 0;
    if (Decoder.getInstruction(Instruction, Size, Code, 0, nulls()))
      for (const MCOperand &Operand : Instruction)
        if (Operand.isImm())
          Immediates.push_back(Operand.getImm());
    Code = Code.drop_front(std::clamp<size_t>(Size, 1, Code.size()));
  }
}

std::vector<int64_t> immediatesIn(const std::string &Path) {
  auto File = expectedToStdOptional(object::ObjectFile::createObjectFile(Path));
  if (!File)
    return {};
  Disassembler Reader(*File->getBinary());
  std::vector<int64_t> Immediates;
  for (const object::SectionRef &Section : File->getBinary()->sections())
    if (auto Code = expectedToStdOptional(Section.getContents());
        Reader.Decoder && Code && Section.isText())
      addImmediates(*Reader.Decoder, arrayRefFromStringRef(*Code), Immediates);
  return Immediates;
}

} // namespace px
