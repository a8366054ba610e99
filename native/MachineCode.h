// Works out the delta of a machine function, as Describer does for IR. Its text
// is that of llc -print-after-all, with register classes on definitions only.
//
// Machine code has no value handles. An instruction keeps its identity while it
// keeps its address and its opcode, and a block while it keeps its address.
#pragma once

#include "Definitions.h"
#include "Memory.h"

namespace llvm {
class MachineBasicBlock;
class MachineFunction;
class MachineInstr;
} // namespace llvm

namespace px {

class MachineCode {
public:
  MachineCode(llvm::Module &M, Identities &Ids, Printer &Print,
              Definitions &Metadata, Log &Out);

  /// Brings Last up to date, and returns what the log lacks.
  Delta describe(const llvm::MachineFunction &MF, Memory &Last);

private:
  struct Seen {
    uint32_t Id = 0, Opcode = 0;
    uint64_t Parts = 0, Text = 0, Logged = 0;
  };
  using Table = llvm::DenseMap<const void *, Seen>;

  void identifyBlocks(const llvm::MachineFunction &MF, Table &Old, Table &New);
  Node describe(const llvm::MachineInstr &MI);
  Node describe(const llvm::MachineBasicBlock &Block, const Table &Known);

  Identities &Ids;
  Printer &Print;
  Definitions &Metadata;
  Log &Out;
  llvm::ModuleSlotTracker Slots;
  /// For each function's id: its header, blocks and instructions.
  llvm::DenseMap<uint32_t, Table> Tables;
};

} // namespace px
