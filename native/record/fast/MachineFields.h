// Hashes everything that decides how machine code is printed, as
// PrintedFields.h does for IR. When moving to a new LLVM, review this against
// the printers in lib/CodeGen.
#pragma once

#include "record/MachineDeltaBuilder.h"

namespace px {

/// The MachineHasher that reads the fields of LLVM's objects directly.
class MachineFields final : public MachineHasher {
public:
  uint64_t header(const llvm::MachineFunction &MF) const override;
  uint64_t label(const llvm::MachineBasicBlock &Block) const override;
  uint64_t instruction(const llvm::MachineInstr &MI) const override;
  uint64_t whole(const llvm::MachineFunction &MF) const override;
};

} // namespace px
