// What the engine keeps of a global between steps.
#pragma once

#include "Delta.h"
#include "Identities.h"
#include "Wires.h"

namespace px {

using Globals = llvm::SmallSetVector<llvm::GlobalValue *, 8>;

struct BlockMemory {
  llvm::BasicBlock *Block = nullptr;
  /// The block's own, then those of its instructions. Empty while it is new.
  std::vector<Traits> Values;
  BlockWires Wires;
  /// The globals that its instructions name.
  llvm::SmallVector<llvm::GlobalValue *, 2> Named;
  /// A hash of all its text.
  uint64_t Text = 0;
  /// Whether it may have changed since it was last described.
  bool IsDue = true;
};

struct Memory {
  Entity Summary;
  /// Null once the global is deleted. Address is where it was.
  llvm::WeakVH Global;
  llvm::Value *Address = nullptr;
  /// Cheap hashes of its own line, without and with what its operands hold.
  uint64_t Header = 0, Line = 0;
  /// Hashes of its name, and of all its text.
  uint64_t Name = 0, Text = 0;
  std::string FirstLine;
  std::vector<std::unique_ptr<BlockMemory>> Blocks;
  NameWires Names;
  /// Whether blocks came, went or moved since it was last described.
  bool IsRearranged = false;

  /// Marks the blocks that may have changed, and tells whether anything in the
  /// global may have. Adds the globals that it names to Named.
  bool glance(const Identities &Ids, Globals &Named);
  void markAll();
  /// Whether a function is as it was in these of its blocks, in its own line,
  /// and in how many blocks and names it has. Adds the globals that those
  /// blocks name to Named. No value of it may have been deleted.
  bool isIntactIn(llvm::ArrayRef<llvm::BasicBlock *> Some, Globals &Named);

private:
  void follow(llvm::Function &F, const Identities &Ids);

  /// As of the last glance. ByNumber is filled when it is first needed.
  unsigned BlockNumbers = 0;
  std::vector<const BlockMemory *> ByNumber;
};

} // namespace px
