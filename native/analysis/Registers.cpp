#include "analysis/Registers.h"
#include "analysis/Pressure.h"
#include "record/PrintedText.h"

#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace px {

/// Returns the instructions that positions count, which are those that the user
/// sees: all but debug instructions.
static std::vector<const MachineInstr *>
countedInstructions(const MachineFunction &MF) {
  std::vector<const MachineInstr *> Instructions;
  for (const MachineBasicBlock &Block : MF)
    for (const MachineInstr &MI : Block.instrs())
      if (!MI.isDebugInstr())
        Instructions.push_back(&MI);
  return Instructions;
}

std::optional<int> spillSlotOf(const MachineMemOperand &Access,
                               const MachineFunction &MF) {
  auto *Slot =
      dyn_cast_or_null<FixedStackPseudoSourceValue>(Access.getPseudoValue());
  if (Slot && MF.getFrameInfo().isSpillSlotObjectIndex(Slot->getFrameIndex()))
    return Slot->getFrameIndex();
  return std::nullopt;
}

std::vector<SpillAccess> spillAccesses(const MachineFunction &MF) {
  std::vector<SpillAccess> Accesses;
  std::vector<const MachineInstr *> Instructions = countedInstructions(MF);
  for (auto [Position, MI] : enumerate(Instructions))
    // Saving callee-saved registers is not the register allocator's doing.
    if (!MI->getFlag(MachineInstr::FrameSetup) &&
        !MI->getFlag(MachineInstr::FrameDestroy))
      for (const MachineMemOperand *Access : MI->memoperands())
        if (std::optional<int> Slot = spillSlotOf(*Access, MF))
          Accesses.push_back({Position, Access, *Slot});
  return Accesses;
}

/// Returns the position, "spill" or "reload", and slot of each access to a
/// spill slot.
static json::Array spillRows(const MachineFunction &MF) {
  json::Array Rows;
  for (auto [Position, Memory, Slot] : spillAccesses(MF))
    Rows.push_back(
        json::Array{Position, Memory->isStore() ? "spill" : "reload", Slot});
  return Rows;
}

/// Returns the register, class, start and end of each segment of each virtual
/// register's live interval.
static json::Array intervalRows(const MachineFunction &MF,
                                LiveIntervals &Live) {
  json::Array Rows;
  const MachineRegisterInfo &Registers = MF.getRegInfo();
  std::vector<SlotIndex> Indexes;
  // A pseudo probe has no slot index of its own.
  for (const MachineInstr *MI : countedInstructions(MF))
    Indexes.push_back(MI->isPseudoProbe()
                          ? Live.getSlotIndexes()->getIndexBefore(*MI)
                          : Live.getInstructionIndex(*MI));
  auto Position = [&](SlotIndex Index) {
    return lower_bound(Indexes, Index.getBaseIndex()) - Indexes.begin();
  };
  for (unsigned Number = 0; Number < Registers.getNumVirtRegs(); ++Number) {
    Register R = Register::index2VirtReg(Number);
    if (!Live.hasInterval(R))
      continue;
    std::string Class =
        formatv("{0}", printRegClassOrBank(R, Registers,
                                           Registers.getTargetRegisterInfo()));
    for (const LiveRange::Segment &Segment : Live.getInterval(R))
      Rows.push_back(json::Array{Number, Class, Position(Segment.start),
                                 Position(Segment.end)});
  }
  return Rows;
}

void writeRegisters(MachineFunction &MF, json::OStream &Answer) {
  Answer.attribute("spills", spillRows(MF));
  MachineRegisterInfo &Registers = MF.getRegInfo();
  if (MF.getProperties().hasNoVRegs() || !Registers.tracksLiveness()) {
    Answer.attribute("intervals", json::Array());
    Answer.attribute("pressure", json::Array());
    return;
  }
  if (!Registers.reservedRegsFrozen())
    Registers.freezeReservedRegs();
  MachineFunctionAnalysisManager Analyses;
  Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  Analyses.registerPass([] { return SlotIndexesAnalysis(); });
  Analyses.registerPass([] { return MachineDominatorTreeAnalysis(); });
  Analyses.registerPass([] { return LiveIntervalsAnalysis(); });
  LiveIntervals &Live = Analyses.getResult<LiveIntervalsAnalysis>(MF);
  Answer.attribute("intervals", intervalRows(MF, Live));
  Answer.attribute("pressure", pressureRows(MF, Live));
}

std::string describeRegisters(MachineFunction &MF) {
  return printed([&](raw_ostream &Out) {
    json::OStream Answer(Out);
    Answer.object([&] { writeRegisters(MF, Answer); });
  });
}

} // namespace px
