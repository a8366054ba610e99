// Offers machine functions to the writer. Their text is that of
// llc -print-after-all, with register classes on definitions only. From its
// first machine block on, a function is its machine code, and its IR is no
// longer logged.
//
// Machine code has no value handles. An instruction keeps its identity while it
// keeps its address and its opcode, and a block while it keeps its address.
#pragma once

#include "record/MetadataSlots.h"
#include "record/ModuleWriter.h"

namespace llvm {
class MachineBasicBlock;
class MachineFunction;
class MachineInstr;
class MachineModuleInfo;
} // namespace llvm

namespace px {

/// Hashes that change whenever the text does, so that it need not be printed.
class MachineHasher {
public:
  virtual ~MachineHasher() = default;
  virtual uint64_t header(const llvm::MachineFunction &MF) const = 0;
  virtual uint64_t label(const llvm::MachineBasicBlock &Block) const = 0;
  virtual uint64_t instruction(const llvm::MachineInstr &MI) const = 0;
  /// Hashes the header, labels and instructions, and also the addresses of the
  /// blocks and instructions.
  virtual uint64_t whole(const llvm::MachineFunction &MF) const = 0;
};

class MachineDeltaBuilder {
public:
  /// MMI may be null. With no Hasher, everything is printed every time.
  MachineDeltaBuilder(llvm::Module &M, llvm::MachineModuleInfo *MMI,
                      ModuleWriter &Writer,
                      const MachineHasher *Hasher = nullptr)
      : M(M), MMI(MMI), Writer(Writer), Ids(Writer.Ids), Hasher(Hasher) {}

  /// Returns whether F is followed and has machine code now.
  bool hasCode(const llvm::Function &F) const;
  /// Returns whether G has machine code, or had code that was emitted and
  /// freed.
  bool isMachineCode(const llvm::GlobalValue &G) const;
  /// Returns whether no machine function has been described yet.
  bool isUnused() const { return Functions.empty(); }

  /// Offers a function's machine code, which it must have. Returns whether its
  /// text changed.
  bool describe(const llvm::Function &F);

private:
  struct Record : ValueRecord {
    uint32_t Opcode = 0;
    uint64_t Fields = 0;
  };
  using Records = llvm::DenseMap<const void *, Record>;
  struct FunctionRecord {
    uint64_t Fields = 0, HeaderFields = 0;
    std::string Header;
    /// The records of its blocks and instructions, by address.
    Records Members;
  };

  void identifyBlocks(const llvm::MachineFunction &MF, const Records &Old,
                      Records &New);
  Totals describe(const llvm::MachineBasicBlock &Block, const Records &Old,
                  Records &New);
  Node nodeOf(const llvm::MachineInstr &MI);
  Node nodeOf(const llvm::MachineBasicBlock &Block, const Records &Known);
  void define(const llvm::MDNode *Node);
  std::string withLastingNumbers(llvm::StringRef Text);

  llvm::Module &M;
  llvm::MachineModuleInfo *MMI;
  ModuleWriter &Writer;
  Identities &Ids;
  const MachineHasher *Hasher;
  /// Made when the first function has been selected.
  std::optional<MetadataSlots> Slots;
  /// The functions that have been described, by id.
  llvm::DenseMap<uint32_t, FunctionRecord> Functions;
};

} // namespace px
