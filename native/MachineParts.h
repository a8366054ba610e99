// Hashes all that decides how machine code is printed, as Parts.h does for IR.
#pragma once

#include "Parts.h"

#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

namespace px::parts {

inline void machineOperand(const MachineOperand &Operand,
                           const MachineRegisterInfo &Registers, Hash &H) {
  // Its kind and flags; its instruction; then its contents or, for a register,
  // its place in a use-list. A byte that means nothing can only cost a reprint.
  uint64_t Words[4];
  static_assert(sizeof Operand == sizeof Words);
  std::memcpy(Words, static_cast<const void *>(&Operand), sizeof Words);
  H.word(Words[0]);
  if (!Operand.isReg()) {
    H.word(Words[2] ^ Words[3] << 7);
    if (Operand.isMBB())
      H.word(Operand.getMBB()->getNumber());
  } else if (Register R = Operand.getReg(); R.isVirtual()) {
    H.word(at(Registers.getRegClassOrRegBank(R).getOpaqueValue()) ^
           Registers.getType(R).getUniqueRAWLLTData() ^ Registers.def_empty(R));
  }
}

inline uint64_t machineInstruction(const MachineInstr &MI,
                                   const MachineRegisterInfo &Registers) {
  Hash H;
  H.word(uint64_t(MI.getOpcode()) << 32 | MI.getFlags());
  H.word(at(MI.getDebugLoc().get()) + MI.peekDebugInstrNum());
  H.word(at(MI.getPreInstrSymbol()) ^ at(MI.getPostInstrSymbol()) << 1);
  for (const MachineOperand &Operand : MI.operands())
    machineOperand(Operand, Registers, H);
  for (const MachineMemOperand *Access : MI.memoperands()) {
    H.word(at(Access->getOpaqueValue()) ^ Access->getOffset());
    H.word(Access->getMemoryType().getUniqueRAWLLTData());
    H.word(Access->getBaseAlign().value() << 16 | Access->getFlags());
    H.word(at(Access->getAAInfo().TBAA) ^ at(Access->getAAInfo().Scope));
  }
  return H.Sum;
}

inline uint64_t machineLabel(const MachineBasicBlock &Block) {
  Hash H;
  H.word(at(&Block) + Block.getNumber());
  H.word(at(Block.getBasicBlock()) + Block.getCallFrameSize());
  H.word(Block.getAlignment().value() << 8 | Block.hasAddressTaken() |
         Block.isEHPad() << 1 | Block.isEHFuncletEntry() << 2 |
         Block.isInlineAsmBrIndirectTarget() << 3);
  H.word(uint64_t(Block.getSectionID().Type) << 32 |
         Block.getSectionID().Number);
  for (const MachineBasicBlock *From : Block.predecessors())
    H.word(From->getNumber());
  for (auto To = Block.succ_begin(); To != Block.succ_end(); ++To)
    H.word(uint64_t((*To)->getNumber()) << 32 |
           Block.getSuccProbability(To).getNumerator());
  for (auto &Live : Block.liveins_dbg())
    H.word(Live.PhysReg.id() ^ Live.LaneMask.getAsInteger() << 16);
  return H.Sum;
}

inline uint64_t machineHeader(const MachineFunction &MF) {
  using Property = MachineFunctionProperties::Property;
  Hash H;
  for (unsigned Bit = 0; Bit <= unsigned(Property::LastProperty); ++Bit)
    H.word(MF.getProperties().hasProperty(Property(Bit)));
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  for (int Index = Frame.getObjectIndexBegin();
       Index < Frame.getObjectIndexEnd(); ++Index) {
    H.word(Frame.getObjectSize(Index) ^ Frame.getObjectAlign(Index).value()
                                            << 40);
    if (!Frame.isDeadObjectIndex(Index))
      H.word(Frame.getObjectOffset(Index) << 8 ^ Frame.getStackID(Index));
  }
  for (auto *Points : {&Frame.getSavePoints(), &Frame.getRestorePoints()})
    for (auto &Point : *Points)
      H.word(Point.first->getNumber());
  if (const MachineJumpTableInfo *Tables = MF.getJumpTableInfo())
    for (const MachineJumpTableEntry &Table : Tables->getJumpTables())
      for (const MachineBasicBlock *To : Table.MBBs)
        H.word(To->getNumber());
  for (const MachineConstantPoolEntry &Entry :
       MF.getConstantPool()->getConstants())
    H.word(Entry.getAlign().value());
  for (auto [Physical, Virtual] : MF.getRegInfo().liveins())
    H.word(uint64_t(Physical.id()) << 32 | Virtual.id());
  return H.Sum;
}

} // namespace px::parts
