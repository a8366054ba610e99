// Sets up LLVM's disassembler for the target of an object file.
#pragma once

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/TargetSelect.h"

namespace px {

struct Disassembler {
  std::unique_ptr<llvm::MCRegisterInfo> Registers;
  std::unique_ptr<llvm::MCAsmInfo> Syntax;
  std::unique_ptr<llvm::MCSubtargetInfo> CPU;
  std::unique_ptr<llvm::MCInstrInfo> Instructions;
  std::unique_ptr<llvm::MCContext> Context;
  /// Either of these is null if LLVM has none for the target.
  std::unique_ptr<llvm::MCDisassembler> Decoder;
  std::unique_ptr<llvm::MCInstrAnalysis> Analysis;

  explicit Disassembler(const llvm::object::ObjectFile &File) {
    llvm::InitializeAllDisassemblers();
    llvm::Triple Triple = File.makeTriple();
    std::string Ignored;
    const llvm::Target *T = llvm::TargetRegistry::lookupTarget(Triple, Ignored);
    // A GPU's disassembler stops the process unless it is told the exact CPU.
    if (!T || Triple.isGPU())
      return;
    auto Features = llvm::expectedToStdOptional(File.getFeatures());
    Registers.reset(T->createMCRegInfo(Triple));
    Syntax.reset(T->createMCAsmInfo(*Registers, Triple, {}));
    CPU.reset(T->createMCSubtargetInfo(Triple, "",
                                       Features ? Features->getString() : ""));
    Instructions.reset(T->createMCInstrInfo());
    Context = std::make_unique<llvm::MCContext>(Triple, Syntax.get(),
                                                Registers.get(), CPU.get());
    Decoder.reset(T->createMCDisassembler(*CPU, *Context));
    Analysis.reset(T->createMCInstrAnalysis(Instructions.get()));
  }
};

} // namespace px
