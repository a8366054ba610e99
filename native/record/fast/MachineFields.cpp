#include "record/fast/MachineFields.h"

#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"

using namespace llvm;

namespace px {

/// Hashes what a stack slot's text depends on. An ordinary slot is printed with
/// the name of its alloca, and a fixed one with a number that depends on how
/// many fixed slots there are.
static void hashStackSlot(int Index, const MachineFunction &MF, Hash &H) {
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  if (Index < 0)
    H.word(Frame.getObjectIndexBegin());
  else if (Index < Frame.getObjectIndexEnd())
    H.address(Frame.getObjectAllocation(Index));
}

static void hashOperand(const MachineOperand &Operand,
                        const MachineFunction &MF, Hash &H) {
  // An operand is four words: its kind and flags, its instruction, and two for
  // its contents or, for a register, its links in a use-list. Hashing a
  // meaningless byte can only cause a needless reprint.
  uint64_t Words[4];
  static_assert(sizeof Operand == sizeof Words);
  std::memcpy(Words, static_cast<const void *>(&Operand), sizeof Words);
  H.word(Words[0]);
  if (!Operand.isReg()) {
    H.word(Words[2] ^ Words[3] << 7);
    if (Operand.isMBB())
      H.word(Operand.getMBB()->getNumber());
    else if (Operand.isFI())
      hashStackSlot(Operand.getIndex(), MF, H);
  } else if (Register R = Operand.getReg(); R.isVirtual()) {
    const MachineRegisterInfo &Registers = MF.getRegInfo();
    H.word(reinterpret_cast<uintptr_t>(
               Registers.getRegClassOrRegBank(R).getOpaqueValue()) ^
           Registers.getType(R).getUniqueRAWLLTData() ^ Registers.def_empty(R));
  }
}

/// Hashes all the bytes of a memory operand. Its address is not enough, since
/// passes edit these in place and instructions share them.
static void hashAccess(const MachineMemOperand &Access,
                       const MachineFunction &MF, Hash &H) {
  H.word(hashOf({reinterpret_cast<const char *>(&Access), sizeof Access}));
  if (auto *Slot = dyn_cast_or_null<FixedStackPseudoSourceValue>(
          Access.getPseudoValue()))
    hashStackSlot(Slot->getFrameIndex(), MF, H);
}

static uint64_t hashInstruction(const MachineInstr &MI,
                                const MachineFunction &MF) {
  Hash H;
  H.word(uint64_t(MI.getOpcode()) << 32 | MI.getFlags());
  H.word(reinterpret_cast<uintptr_t>(MI.getDebugLoc().get()) +
         MI.peekDebugInstrNum());
  uintptr_t Extras = MI.getCFIType();
  for (const void *Extra : std::initializer_list<const void *>{
           MI.getPreInstrSymbol(), MI.getPostInstrSymbol(),
           MI.getHeapAllocMarker(), MI.getPCSections(), MI.getMMRAMetadata(),
           MI.getDeactivationSymbol()})
    Extras = Extras * 3 + reinterpret_cast<uintptr_t>(Extra);
  H.word(Extras);
  for (const MachineOperand &Operand : MI.operands())
    hashOperand(Operand, MF, H);
  for (const MachineMemOperand *Access : MI.memoperands())
    hashAccess(*Access, MF, H);
  return H.Sum;
}

uint64_t MachineFields::instruction(const MachineInstr &MI) const {
  return hashInstruction(MI, *MI.getMF());
}

uint64_t MachineFields::label(const MachineBasicBlock &Block) const {
  Hash H;
  H.word(reinterpret_cast<uintptr_t>(&Block) + Block.getNumber());
  H.word(reinterpret_cast<uintptr_t>(Block.getBasicBlock()) +
         Block.getCallFrameSize());
  H.address(Block.getAddressTakenIRBlock());
  H.word(Block.getAlignment().value() << 8 |
         Block.isMachineBlockAddressTaken() | Block.isEHPad() << 1 |
         Block.isEHFuncletEntry() << 2 |
         Block.isInlineAsmBrIndirectTarget() << 3 |
         Block.isEHScopeEntry() << 4 | Block.hasSuccessorProbabilities() << 5 |
         Block.getParent()->getRegInfo().tracksLiveness() << 6);
  H.word(uint64_t(Block.getSectionID().Type) << 32 |
         Block.getSectionID().Number);
  if (auto Id = Block.getBBID())
    H.word(uint64_t(Id->BaseID) << 32 | Id->CloneID);
  for (const MachineBasicBlock *Predecessor : Block.predecessors())
    H.word(Predecessor->getNumber());
  for (auto Successor = Block.succ_begin(); Successor != Block.succ_end();
       ++Successor)
    H.word(uint64_t((*Successor)->getNumber()) << 32 |
           Block.getSuccProbability(Successor).getNumerator());
  for (auto &Live : Block.liveins_dbg())
    H.word(Live.PhysReg.id() ^ Live.LaneMask.getAsInteger() << 16);
  return H.Sum;
}

uint64_t MachineFields::header(const MachineFunction &MF) const {
  using Property = MachineFunctionProperties::Property;
  Hash H{hashOf(MF.getName())};
  for (unsigned Bit = 0; Bit <= unsigned(Property::LastProperty); ++Bit)
    H.word(MF.getProperties().hasProperty(Property(Bit)));
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  for (int Index = Frame.getObjectIndexBegin();
       Index < Frame.getObjectIndexEnd(); ++Index) {
    H.word(Frame.getObjectSize(Index) ^ Frame.getObjectAlign(Index).value()
                                            << 40);
    if (!Frame.isDeadObjectIndex(Index))
      H.word(uint64_t(Frame.getObjectOffset(Index)) << 8 ^
             Frame.getStackID(Index));
  }
  for (auto *Points : {&Frame.getSavePoints(), &Frame.getRestorePoints()})
    for (auto &Point : *Points)
      H.word(Point.first->getNumber());
  if (const MachineJumpTableInfo *Tables = MF.getJumpTableInfo())
    for (const MachineJumpTableEntry &Table : Tables->getJumpTables()) {
      H.word(Table.MBBs.size());
      for (const MachineBasicBlock *Successor : Table.MBBs)
        H.word(Successor->getNumber());
    }
  for (const MachineConstantPoolEntry &Entry :
       MF.getConstantPool()->getConstants())
    H.word(reinterpret_cast<uintptr_t>(Entry.Val.ConstVal) +
           Entry.getAlign().value());
  for (auto [Physical, Virtual] : MF.getRegInfo().liveins())
    H.word(uint64_t(Physical.id()) << 32 | Virtual.id());
  return H.Sum;
}

uint64_t MachineFields::whole(const MachineFunction &MF) const {
  Hash H{header(MF)};
  for (const MachineBasicBlock &Block : MF) {
    H.word(label(Block));
    for (const MachineInstr &MI : Block.instrs())
      H.word(hashInstruction(MI, MF) + reinterpret_cast<uintptr_t>(&MI));
  }
  return H.Sum;
}

} // namespace px
