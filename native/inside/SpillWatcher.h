// Finds out where each access to a spill slot comes from, by watching every
// step of one function up to the wanted one.
//
// An access is known by the address of its memory operand. Those are never
// freed, and they stay with an access that is copied, folded, paired or given
// another slot.
#pragma once

#include "inside/AllocatorDecisions.h"
#include "inside/MachineStep.h"

namespace px {

class SpillWatcher final : public MachineStepObserver, MachineListener {
public:
  /// Function names the function to describe after a step on the whole module.
  explicit SpillWatcher(std::string Function) : Function(std::move(Function)) {}

  void begin(const Step &S) override;
  void end(const Step &S) override;
  void beginEarlier(const Step &S) override { begin(S); }
  void endEarlier(const Step &S) override { end(S); }
  /// Writes what analysis/Registers.h describes, and the stacks; "origins",
  /// each a `SpillOrigin` of probes/spill_reasons.py; "origin_of_spill", an
  /// index into those for each spill; and "allocations", each allocator's name
  /// and the code that it was given.
  void write(llvm::json::OStream &Answer) override;

private:
  void inserting(llvm::MachineInstr &MI) override;
  void removing(llvm::MachineInstr &MI) override;
  void settingRegister(llvm::MachineOperand &Operand) override;
  void beforeSpill(llvm::LiveRangeEdit &Edit) override;
  void afterSpill() override;

  llvm::MachineFunction *functionIn(const Step &S) const;
  unsigned addOrigin(llvm::json::Object Description);
  void explainFastReloads();
  void explainFastSpills();
  void explainOtherAccesses();

  std::string Function;
  llvm::MachineFunction *MF = nullptr;
  std::string Pass;
  bool IsAllocating = false, IsFast = false;
  std::optional<CallStacks> Stacks;
  std::optional<AllocatorDecisions> Decisions;
  llvm::json::Array Allocations;

  std::vector<llvm::json::Object> Origins;
  llvm::DenseMap<const llvm::MachineMemOperand *, unsigned> OriginOfAccess;
  /// The instructions that the allocator has inserted: all of them, and those
  /// that have not been looked at yet.
  llvm::DenseSet<const llvm::MachineInstr *> Inserted;
  llvm::SetVector<const llvm::MachineInstr *> Unexplained;
  /// For the fast allocator: the last instruction that it inserted, and the
  /// register that each slot is for.
  const llvm::MachineInstr *LastInserted = nullptr;
  llvm::DenseMap<int, llvm::Register> RegisterOfSlot;
};

} // namespace px
