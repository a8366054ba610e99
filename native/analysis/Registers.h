// Describes a machine function before or after register allocation: which
// registers are live where, how high the pressure is, and what was spilled.
#pragma once

#include "llvm/Support/JSON.h"

namespace llvm {
class MachineFunction;
class MachineMemOperand;
} // namespace llvm

namespace px {

/// A store to a spill slot, or a load from one.
struct SpillAccess {
  /// The instruction's index among those that are not for a debugger.
  size_t Position;
  const llvm::MachineMemOperand *Memory;
  int Slot;
};

/// Returns the spill slot that an access is to, if it is to one.
std::optional<int> spillSlotOf(const llvm::MachineMemOperand &Access,
                               const llvm::MachineFunction &MF);
/// Returns the accesses to spill slots outside the prologue and the epilogue.
std::vector<SpillAccess> spillAccesses(const llvm::MachineFunction &MF);

/// Writes the attributes "spills", "intervals" and "pressure", for
/// passexplorer/probes/registers.py. This may modify the function.
void writeRegisters(llvm::MachineFunction &MF, llvm::json::OStream &Answer);
/// Returns a JSON object with those attributes.
std::string describeRegisters(llvm::MachineFunction &MF);

} // namespace px
