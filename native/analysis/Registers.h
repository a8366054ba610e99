// Describes a machine function before or after register allocation: which
// registers are live where, and what was spilled.
#pragma once

#include <string>

namespace llvm {
class MachineFunction;
}

namespace px {

/// Returns JSON for passexplorer/probes/registers.py with the live intervals of
/// the virtual registers and the accesses to spill slots. This may modify the
/// function.
std::string describeRegisters(llvm::MachineFunction &MF);

} // namespace px
