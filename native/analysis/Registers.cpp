#include "analysis/Registers.h"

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

/// The instructions that a reader sees, which are those that positions count.
static std::vector<const MachineInstr *> listed(const MachineFunction &MF) {
  std::vector<const MachineInstr *> All;
  for (const MachineBasicBlock &Block : MF)
    for (const MachineInstr &MI : Block.instrs())
      if (!MI.isDebugInstr())
        All.push_back(&MI);
  return All;
}

static json::Array spills(const MachineFunction &MF) {
  json::Array Rows;
  std::vector<const MachineInstr *> All = listed(MF);
  for (auto [Position, MI] : enumerate(All))
    // Saving a callee's registers is not the allocator's doing.
    if (!MI->getFlag(MachineInstr::FrameSetup) &&
        !MI->getFlag(MachineInstr::FrameDestroy))
      for (const MachineMemOperand *Access : MI->memoperands())
        if (auto *Slot = dyn_cast_or_null<FixedStackPseudoSourceValue>(
                Access->getPseudoValue());
            Slot &&
            MF.getFrameInfo().isSpillSlotObjectIndex(Slot->getFrameIndex()))
          Rows.push_back(json::Array{Position,
                                     Access->isStore() ? "spill" : "reload",
                                     Slot->getFrameIndex()});
  return Rows;
}

static json::Array intervals(MachineFunction &MF) {
  json::Array Rows;
  MachineRegisterInfo &Registers = MF.getRegInfo();
  if (MF.getProperties().hasNoVRegs() || !Registers.tracksLiveness())
    return Rows;
  if (!Registers.reservedRegsFrozen())
    Registers.freezeReservedRegs();
  MachineFunctionAnalysisManager Analyses;
  Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  Analyses.registerPass([] { return SlotIndexesAnalysis(); });
  Analyses.registerPass([] { return MachineDominatorTreeAnalysis(); });
  Analyses.registerPass([] { return LiveIntervalsAnalysis(); });
  LiveIntervals &Live = Analyses.getResult<LiveIntervalsAnalysis>(MF);

  std::vector<SlotIndex> Indexes;
  // A probe has no index of its own.
  for (const MachineInstr *MI : listed(MF))
    Indexes.push_back(MI->isPseudoProbe()
                          ? Live.getSlotIndexes()->getIndexBefore(*MI)
                          : Live.getInstructionIndex(*MI));
  auto Position = [&](SlotIndex At) {
    return lower_bound(Indexes, At.getBaseIndex()) - Indexes.begin();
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

std::string describeRegisters(MachineFunction &MF) {
  json::Object All{{"spills", spills(MF)}};
  All["intervals"] = intervals(MF);
  return formatv("{0}", json::Value(std::move(All)));
}

} // namespace px
