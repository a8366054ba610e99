// Works out a machine function's register pressure with LLVM's own tracker, as
// its scheduler does.
#pragma once

#include "llvm/Support/JSON.h"

namespace llvm {
class LiveIntervals;
class MachineFunction;
} // namespace llvm

namespace px {

/// Returns a `SetPressure` of probes/registers.py for each pressure set that
/// the virtual registers count against. The pressure at an instruction is the
/// higher of those just before and just after it. Returns nothing while some
/// virtual register has no class.
llvm::json::Array pressureRows(const llvm::MachineFunction &MF,
                               const llvm::LiveIntervals &Live);

} // namespace px
