// Tells listeners what a machine pass does while it runs: its edits, a
// scheduler's graphs, and a register allocator's decisions. It works as Hooks.h
// does, on the functions in machine_hooks.txt. With no listener, each call of
// those costs one extra test.
//
// A listener only reads. It is not told of an edit by one of LLVM's inline
// functions, such as setImm() or setIsKill().
#pragma once

#include "llvm/CodeGen/LiveRegMatrix.h"

namespace llvm {
class LiveRangeEdit;
class ScheduleDAGInstrs;
} // namespace llvm

namespace px {

/// Receives the events that the hooks see. Each does nothing by default.
class MachineListener {
public:
  virtual ~MachineListener() = default;

  /// Called as MI is put in a block. A new one may have no operands yet.
  virtual void inserting(llvm::MachineInstr &) {}
  /// Called just before MI is taken out of its block.
  virtual void removing(llvm::MachineInstr &) {}
  /// Called just before MI is freed. Another may then get its address.
  virtual void deleting(llvm::MachineInstr &) {}
  /// Called just before MI is spliced to another place.
  virtual void moving(llvm::MachineInstr &) {}
  virtual void movingBlock(llvm::MachineBasicBlock &) {}
  /// Called before and after a call that may change MI in place.
  virtual void beforeChange(llvm::MachineInstr &) {}
  virtual void afterChange(llvm::MachineInstr &) {}
  /// Called just before an operand gets another register.
  virtual void settingRegister(llvm::MachineOperand &) {}

  /// Called when a scheduler has built a region's graph, and before it mutates
  /// that.
  virtual void builtGraph(llvm::ScheduleDAGInstrs &) {}
  /// Called when a scheduler is done with a region, even one without a graph.
  virtual void leavingRegion(llvm::ScheduleDAGInstrs &) {}

  /// Called when an allocator creates its spiller, before it decides anything.
  virtual void allocating(llvm::LiveIntervals &, llvm::VirtRegMap &) {}
  /// Called when the allocator begins to look for a register for an interval.
  virtual void choosingFor(llvm::Register) {}
  /// Called with what the allocator found in its way in a physical register.
  virtual void checked(const llvm::LiveInterval &, llvm::MCRegister,
                       llvm::LiveRegMatrix::InterferenceKind) {}
  virtual void assigning(const llvm::LiveInterval &, llvm::MCRegister) {}
  virtual void unassigning(const llvm::LiveInterval &) {}
  /// Called around the end of a split. Afterwards the edit has the new pieces.
  virtual void beforeSplit(llvm::LiveRangeEdit &) {}
  virtual void afterSplit(llvm::LiveRangeEdit &) {}
  /// Called around the spilling of the edit's parent interval.
  virtual void beforeSpill(llvm::LiveRangeEdit &) {}
  virtual void afterSpill() {}
};

void addMachineListener(MachineListener &Listener);
void removeMachineListener(MachineListener &Listener);

} // namespace px
