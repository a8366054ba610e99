#include "analysis/Pressure.h"

#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterClassInfo.h"
#include "llvm/CodeGen/RegisterPressure.h"

#include <map>
#include <set>

using namespace llvm;

namespace px {

using LiveRegisters = std::vector<VRegMaskOrUnit>;

/// Returns what is live at the end of each block, by the block's number.
static std::vector<LiveRegisters> liveOuts(const MachineFunction &MF,
                                           const LiveIntervals &Live) {
  const MachineRegisterInfo &Registers = MF.getRegInfo();
  std::vector<LiveRegisters> LiveOut(MF.getNumBlockIDs());
  for (unsigned Number = 0; Number < Registers.getNumVirtRegs(); ++Number) {
    Register R = Register::index2VirtReg(Number);
    if (!Live.hasInterval(R))
      continue;
    for (const LiveRange::Segment &Segment : Live.getInterval(R))
      for (const MachineBasicBlock *Block = Live.getMBBFromIndex(Segment.start);
           Block && Live.getMBBEndIdx(Block) <= Segment.end;
           Block = Block->getNextNode())
        LiveOut[Block->getNumber()].emplace_back(VirtRegOrUnit(R),
                                                 LaneBitmask::getAll());
  }
  for (const MachineBasicBlock &Block : MF)
    for (const MachineBasicBlock *Next : Block.successors())
      for (const auto &LiveIn : Next->liveins())
        if (!Next->isEHPad() && Registers.isAllocatable(LiveIn.PhysReg))
          for (MCRegUnit Unit :
               Registers.getTargetRegisterInfo()->regunits(LiveIn.PhysReg))
            LiveOut[Block.getNumber()].emplace_back(VirtRegOrUnit(Unit),
                                                    LaneBitmask::getAll());
  return LiveOut;
}

namespace {

/// What is known of one pressure set.
struct SetPressure {
  /// The classes of the virtual registers whose smallest set this is, and the
  /// least that one of those adds to the pressure.
  std::set<std::string> Classes;
  unsigned Weight = UINT_MAX;
  /// The pressure at each instruction.
  std::vector<unsigned> Amounts;
};

} // namespace

using PressureBySet = std::map<unsigned, SetPressure>;

/// Appends the pressures at a block's instructions.
static void trackBlock(const MachineBasicBlock &Block,
                       const RegisterClassInfo &Classes,
                       const LiveRegisters &LiveOut, PressureBySet &Sets) {
  RegionPressure Region;
  RegPressureTracker Tracker(Region);
  Tracker.init(Block.getParent(), &Classes, nullptr, &Block, Block.end(),
               /*TrackLaneMasks=*/false, /*TrackUntiedDefs=*/false);
  Tracker.addLiveRegs(LiveOut);
  size_t Start = Sets.begin()->second.Amounts.size();
  for (const MachineInstr &MI : reverse(Block.instrs())) {
    if (MI.isDebugInstr())
      continue;
    std::vector<unsigned> After = Tracker.getRegSetPressureAtPos();
    // What a phi reads is live in other blocks, and a bundle's first
    // instruction has the operands of all.
    if (!MI.isPHI() && !MI.isPseudoProbe() && !MI.isBundledWithPred())
      Tracker.recede();
    for (auto &[Set, Pressure] : Sets)
      Pressure.Amounts.push_back(
          std::max(After[Set], Tracker.getRegSetPressureAtPos()[Set]));
  }
  for (auto &[Set, Pressure] : Sets)
    std::reverse(Pressure.Amounts.begin() + Start, Pressure.Amounts.end());
}

json::Array pressureRows(const MachineFunction &MF, const LiveIntervals &Live) {
  const MachineRegisterInfo &Registers = MF.getRegInfo();
  PressureBySet Sets;
  for (unsigned Number = 0; Number < Registers.getNumVirtRegs(); ++Number) {
    Register R = Register::index2VirtReg(Number);
    if (Registers.reg_nodbg_empty(R))
      continue;
    if (!Registers.getRegClassOrNull(R))
      return {};
    // A class also counts against each larger set that has its first one in it.
    PSetIterator Set = Registers.getPressureSets(VirtRegOrUnit(R));
    if (!Set.isValid())
      continue;
    SetPressure &Pressure = Sets[*Set];
    Pressure.Weight = std::min(Pressure.Weight, Set.getWeight());
    Pressure.Classes.insert(
        StringRef(Registers.getTargetRegisterInfo()->getRegClassName(
                      Registers.getRegClass(R)))
            .lower());
  }
  if (Sets.empty())
    return {};
  RegisterClassInfo Classes;
  Classes.runOnMachineFunction(MF);
  std::vector<LiveRegisters> LiveOut = liveOuts(MF, Live);
  for (const MachineBasicBlock &Block : MF)
    trackBlock(Block, Classes, LiveOut[Block.getNumber()], Sets);
  json::Array Rows;
  for (auto &[Set, Pressure] : Sets)
    Rows.push_back(json::Array{
        Registers.getTargetRegisterInfo()->getRegPressureSetName(Set),
        Classes.getRegPressureSetLimit(Set), json::Array(Pressure.Amounts),
        json::Array(Pressure.Classes), Pressure.Weight});
  return Rows;
}

} // namespace px
