// Lists what a machine pass does to instructions, each with its call stack.
// The hooks miss some edits, so probes/inside/machine_edits.py completes the
// list from the code on the two sides of the step.
#pragma once

#include "inside/CallStacks.h"
#include "inside/MachineStep.h"

namespace px {

class MachineEditWatcher final : public MachineStepObserver, MachineListener {
public:
  void begin(const Step &S) override;
  void end(const Step &S) override;
  /// Writes the stacks, and "edits". Each is its event, its instruction's
  /// number, its stack's number, and the text of an instruction that the step
  /// both created and deleted. A "moved block" has its function's name there,
  /// and its place in that function after the step for a number.
  void write(llvm::json::OStream &Answer) override;

private:
  struct Edit {
    /// Empty if the edit turned out to be half of a move.
    llvm::StringRef Event;
    unsigned Number, Stack;
    std::string Text;
  };
  struct InstructionState {
    bool IsFromBefore = false;
    uint64_t Fields = 0;
    /// The index of the edit that took it out of its block, while it is out.
    std::optional<size_t> Removal;
  };

  void inserting(llvm::MachineInstr &MI) override;
  void removing(llvm::MachineInstr &MI) override;
  void moving(llvm::MachineInstr &MI) override;
  void movingBlock(llvm::MachineBasicBlock &Block) override;
  void beforeChange(llvm::MachineInstr &MI) override;
  void afterChange(llvm::MachineInstr &MI) override;
  void add(llvm::StringRef Event, const llvm::MachineInstr &MI);
  /// Returns MI's state if the step was given MI, and otherwise null.
  InstructionState *stateIfFromBefore(const llvm::MachineInstr &MI);

  std::optional<CallStacks> Stacks;
  std::vector<Edit> Edits;
  /// By the instruction's number.
  llvm::DenseMap<unsigned, InstructionState> States;
  /// The index of the last edit that moved each block.
  llvm::DenseMap<const llvm::MachineBasicBlock *, size_t> BlockMoves;
};

} // namespace px
