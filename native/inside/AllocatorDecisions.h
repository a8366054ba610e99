// Follows what an allocator that works on live intervals does with each of
// them: which registers it finds taken, and when it evicts, splits and spills.
// It only listens, and asks the allocator nothing.
#pragma once

#include "inside/CallStacks.h"
#include "inside/MachineHooks.h"

namespace px {

/// Returns the name of the function that a call calls, or "" if it is indirect.
std::string calleeOf(const llvm::MachineInstr &Call);

class AllocatorDecisions final : public MachineListener {
public:
  explicit AllocatorDecisions(CallStacks &Stacks) : Stacks(Stacks) {}

  /// Describes the interval that the allocator is about to spill. The fields
  /// are those of `SpillOrigin` in probes/spill_reasons.py.
  llvm::json::Object describeSpill(const llvm::LiveInterval &Interval);

private:
  struct Displacement {
    llvm::Register Displaced;
    llvm::MCRegister From;
    float Weight;
  };
  /// What happened to an interval, and to those that it was split from.
  struct History {
    std::optional<llvm::json::Object> LastEviction;
    /// Whether that eviction was of this very interval.
    bool WasEvictedItself = false;
    /// The number of each split's call stack.
    llvm::json::Array Splits;
  };

  void allocating(llvm::LiveIntervals &Live, llvm::VirtRegMap &Map) override;
  void choosingFor(llvm::Register R) override;
  void checked(const llvm::LiveInterval &Interval, llvm::MCRegister R,
               llvm::LiveRegMatrix::InterferenceKind Kind) override;
  void assigning(const llvm::LiveInterval &Interval,
                 llvm::MCRegister R) override;
  void unassigning(const llvm::LiveInterval &Interval) override;
  void beforeSplit(llvm::LiveRangeEdit &Edit) override;
  void afterSplit(llvm::LiveRangeEdit &Edit) override;

  void noteEviction(const Displacement &Victim);
  llvm::json::Array callsCrossedBy(const llvm::LiveInterval &Interval) const;
  llvm::json::Object describeChecks() const;
  std::string nameOf(llvm::Register R) const;

  CallStacks &Stacks;
  llvm::LiveIntervals *Intervals = nullptr;
  llvm::VirtRegMap *Assignments = nullptr;
  /// The interval for which a register is being chosen, what was in its way in
  /// each register, and the intervals that have lost theirs meanwhile.
  llvm::Register Current;
  llvm::MapVector<unsigned, llvm::LiveRegMatrix::InterferenceKind> Checks;
  std::vector<Displacement> Displacements;
  llvm::DenseMap<llvm::Register, History> Histories;
  /// The past that the pieces of the current split will have.
  History HistoryOfPieces;
};

} // namespace px
