#include "inside/AllocatorDecisions.h"
#include "record/PrintedText.h"

#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRangeEdit.h"
#include "llvm/CodeGen/VirtRegMap.h"
#include "llvm/IR/GlobalValue.h"
#include "llvm/MC/MCSymbol.h"

#include <cmath>

using namespace llvm;

namespace px {

std::string calleeOf(const MachineInstr &Call) {
  for (const MachineOperand &Operand : Call.operands()) {
    if (Operand.isGlobal())
      return quotedName(Operand.getGlobal()->getName());
    if (Operand.isSymbol())
      return quotedName(Operand.getSymbolName());
    if (Operand.isMCSymbol())
      return quotedName(Operand.getMCSymbol()->getName());
  }
  return "";
}

/// Returns a weight as JSON, which has null for an interval that cannot spill.
static json::Value weightValue(float Weight) {
  if (std::isfinite(Weight))
    return Weight;
  return nullptr;
}

std::string AllocatorDecisions::nameOf(Register R) const {
  return printed([&](raw_ostream &Out) {
    Out << printReg(R, &Assignments->getTargetRegInfo());
  });
}

void AllocatorDecisions::allocating(LiveIntervals &Live, VirtRegMap &Map) {
  Intervals = &Live;
  Assignments = &Map;
}

void AllocatorDecisions::choosingFor(Register R) {
  // The allocator also asks where an interval that has a register could go.
  if (!Assignments || Assignments->hasPhys(R))
    return;
  Current = R;
  Checks.clear();
  Displacements.clear();
}

void AllocatorDecisions::checked(const LiveInterval &Interval, MCRegister R,
                                 LiveRegMatrix::InterferenceKind Kind) {
  if (Interval.reg() == Current)
    Checks[R.id()] = Kind;
}

void AllocatorDecisions::unassigning(const LiveInterval &Interval) {
  if (Assignments)
    Displacements.push_back({Interval.reg(),
                             Assignments->getPhys(Interval.reg()),
                             Interval.weight()});
}

void AllocatorDecisions::noteEviction(const Displacement &Victim) {
  History &VictimsHistory = Histories[Victim.Displaced];
  VictimsHistory.WasEvictedItself = true;
  VictimsHistory.LastEviction =
      json::Object{{"physical", nameOf(Victim.From)},
                   {"weight", weightValue(Victim.Weight)},
                   {"splits_before", VictimsHistory.Splits.size()},
                   {"evictor", nameOf(Assignments->getOriginal(Current))},
                   {"evictor_weight",
                    weightValue(Intervals->getInterval(Current).weight())}};
}

void AllocatorDecisions::assigning(const LiveInterval &Interval, MCRegister R) {
  if (!Assignments)
    return;
  // An eviction after which the interval found another register did no harm.
  if (auto Entry = Histories.find(Interval.reg());
      Entry != Histories.end() &&
      std::exchange(Entry->second.WasEvictedItself, false))
    Entry->second.LastEviction.reset();
  if (Interval.reg() != Current)
    return;
  // An interval also loses its register when it shrinks. One was evicted only
  // if it was in the way of this assignment.
  for (const Displacement &Victim : std::exchange(Displacements, {}))
    if (Victim.Displaced != Current &&
        Assignments->getTargetRegInfo().regsOverlap(Victim.From, R) &&
        Intervals->hasInterval(Victim.Displaced) &&
        !Intervals->getInterval(Victim.Displaced).empty() &&
        !Interval.empty() &&
        Intervals->getInterval(Victim.Displaced).overlaps(Interval))
      noteEviction(Victim);
}

json::Array
AllocatorDecisions::callsCrossedBy(const LiveInterval &Interval) const {
  json::Array Callees;
  for (SlotIndex Slot : Intervals->getRegMaskSlots())
    if (Interval.liveAt(Slot))
      if (const MachineInstr *Call = Intervals->getInstructionFromIndex(Slot);
          Call && Call->isCall())
        Callees.push_back(calleeOf(*Call));
  return Callees;
}

void AllocatorDecisions::beforeSplit(LiveRangeEdit &Edit) {
  HistoryOfPieces = Histories.lookup(Edit.getReg());
  HistoryOfPieces.WasEvictedItself = false;
  HistoryOfPieces.Splits.push_back(Stacks.capture());
}

void AllocatorDecisions::afterSplit(LiveRangeEdit &Edit) {
  for (Register Piece : Edit.regs())
    Histories[Piece] = HistoryOfPieces;
}

json::Object AllocatorDecisions::describeChecks() const {
  auto Count = [&](LiveRegMatrix::InterferenceKind Kind) {
    return count_if(Checks, [&](auto &Check) { return Check.second == Kind; });
  };
  auto IsCalleeSaved = [&](MCRegister R) {
    for (const MCPhysReg *Saved =
             Assignments->getRegInfo().getCalleeSavedRegs();
         *Saved; ++Saved)
      if (Assignments->getTargetRegInfo().regsOverlap(*Saved, R))
        return true;
    return false;
  };
  unsigned FreeCalleeSaved = count_if(Checks, [&](auto &Check) {
    return Check.second == LiveRegMatrix::IK_Free && IsCalleeSaved(Check.first);
  });
  return json::Object{{"held", Count(LiveRegMatrix::IK_VirtReg)},
                      {"fixed", Count(LiveRegMatrix::IK_RegUnit)},
                      {"clobbered", Count(LiveRegMatrix::IK_RegMask)},
                      {"free", Count(LiveRegMatrix::IK_Free)},
                      {"free_callee_saved", FreeCalleeSaved}};
}

json::Object AllocatorDecisions::describeSpill(const LiveInterval &Interval) {
  Register R = Interval.reg();
  // The basic allocator spills what it evicts before it assigns the register.
  for (const Displacement &Victim : Displacements)
    if (Victim.Displaced == R && R != Current && Current)
      noteEviction(Victim);
  History Earlier = Histories.lookup(R);
  json::Object Description{{"register", nameOf(Assignments->getOriginal(R))},
                           {"register_class", printed([&](raw_ostream &Out) {
                              Out << printRegClassOrBank(
                                  R, Assignments->getRegInfo(),
                                  &Assignments->getTargetRegInfo());
                            })},
                           {"weight", weightValue(Interval.weight())},
                           {"calls", callsCrossedBy(Interval)},
                           {"splits", std::move(Earlier.Splits)}};
  if (Earlier.LastEviction)
    Description["eviction"] = std::move(*Earlier.LastEviction);
  if (R == Current)
    Description["checks"] = describeChecks();
  return Description;
}

} // namespace px
