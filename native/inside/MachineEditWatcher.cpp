#include "inside/MachineEditWatcher.h"
#include "record/Hash.h"
#include "record/PrintedText.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace px {

/// Hashes what the hooked functions can change in an instruction's text.
static uint64_t hashFields(const MachineInstr &MI) {
  Hash Fields{MI.getOpcode()};
  for (const MachineOperand &Operand : MI.operands()) {
    Fields.word(hash_value(Operand));
    if (Operand.isMBB())
      Fields.word(Operand.getMBB()->getNumber());
    if (!Operand.isReg())
      continue;
    Register R = Operand.getReg();
    Fields.word(hash_combine(Operand.isKill(), Operand.isDead(),
                             Operand.isUndef(), Operand.isTied(),
                             R.isPhysical() && Operand.isRenamable()));
    // A register's class is printed only where it is defined.
    if (R.isVirtual() && Operand.isDef())
      Fields.address(MI.getMF()->getRegInfo().getRegClassOrNull(R));
  }
  for (const MachineMemOperand *Access : MI.memoperands())
    Fields.address(Access);
  return Fields.Sum;
}

void MachineEditWatcher::begin(const Step &S) {
  Stacks.emplace();
  for (const MachineFunction *MF : Code->functionsOf(S))
    for (const MachineBasicBlock &Block : *MF)
      for (const MachineInstr &MI : Block.instrs())
        if (!MI.isDebugInstr())
          States[Code->numberOf(MI)].IsFromBefore = true;
  addMachineListener(*this);
}

void MachineEditWatcher::end(const Step &S) {
  removeMachineListener(*this);
  for (const MachineFunction *MF : Code->functionsOf(S))
    for (auto [Place, Block] : enumerate(*MF))
      if (auto Move = BlockMoves.find(&Block); Move != BlockMoves.end()) {
        Edit &Moved = Edits[Move->second];
        Moved = {"moved block", unsigned(Place), Moved.Stack,
                 quotedName(MF->getName())};
      }
}

void MachineEditWatcher::add(StringRef Event, const MachineInstr &MI) {
  Edits.push_back({Event, Code->numberOf(MI), Stacks->capture(), ""});
}

void MachineEditWatcher::inserting(MachineInstr &MI) {
  if (MI.isDebugInstr())
    return;
  auto [Entry, IsNew] = States.try_emplace(Code->numberOf(MI));
  if (auto Removal = std::exchange(Entry->second.Removal, std::nullopt))
    Edits[*Removal].Event = "";
  add(IsNew ? "created" : "moved", MI);
}

void MachineEditWatcher::removing(MachineInstr &MI) {
  auto Entry = States.find(Code->numberOf(MI));
  if (Entry == States.end())
    return;
  Entry->second.Removal = Edits.size();
  add("deleted", MI);
  if (!Entry->second.IsFromBefore)
    Edits.back().Text = Code->textOf(MI);
}

void MachineEditWatcher::moving(MachineInstr &MI) {
  if (!MI.isDebugInstr())
    add("moved", MI);
}

void MachineEditWatcher::movingBlock(MachineBasicBlock &Block) {
  BlockMoves[&Block] = Edits.size();
  // end() fills this in, if the block is still there.
  Edits.push_back({"", 0, Stacks->capture(), ""});
}

MachineEditWatcher::InstructionState *
MachineEditWatcher::stateIfFromBefore(const MachineInstr &MI) {
  auto Entry = States.find(Code->numberOf(MI));
  if (Entry == States.end() || !Entry->second.IsFromBefore)
    return nullptr;
  return &Entry->second;
}

void MachineEditWatcher::beforeChange(MachineInstr &MI) {
  if (InstructionState *State = stateIfFromBefore(MI))
    State->Fields = hashFields(MI);
}

void MachineEditWatcher::afterChange(MachineInstr &MI) {
  InstructionState *State = stateIfFromBefore(MI);
  if (!State)
    return;
  uint64_t Fields = hashFields(MI);
  if (std::exchange(State->Fields, Fields) != Fields)
    add("changed", MI);
}

void MachineEditWatcher::write(json::OStream &Answer) {
  Answer.attributeArray("edits", [&] {
    for (const Edit &E : Edits)
      if (!E.Event.empty())
        Answer.value({E.Event, E.Number, E.Stack, E.Text});
  });
  Stacks->write(Answer);
}

} // namespace px
