// What register allocation starts from, and what it costs.
#pragma once

#include <string>

namespace llvm {
class MachineFunction;
}

namespace px {

/// JSON for passexplorer/probes/registers.py: the live intervals of the
/// virtual registers, and the accesses to spill slots. It may alter the
/// function.
std::string describeRegisters(llvm::MachineFunction &MF);

} // namespace px
