// Tells that a block has not changed, ten times as fast as by hashing it.
//
// A watchpoint is the address of a word in one of LLVM's objects, and what that
// word held. Checking one follows no pointer and asks nothing's kind. It comes
// after those on the pointers that lead to it, and the check stops at the first
// that differs, so it never reads what has been freed.
//
// They cover all of PrintedFields.h. One may differ though the text does not,
// which costs only time.
#pragma once

#include "llvm/IR/Function.h"

#include <vector>

namespace px {

class BlockWatchpoints {
public:
  void arm(const llvm::BasicBlock &Block);
  /// The block must be alive, and must not have lost an instruction.
  bool areIntact() const;
  void prefetch() const {
    for (size_t At = 0; At < std::min<size_t>(Watchpoints.size(), 32); At += 4)
      __builtin_prefetch(&Watchpoints[At]);
  }

private:
  struct Watchpoint {
    const char *Address;
    uintptr_t Word;
  };

  void watch(const void *Address, size_t Bytes = sizeof(uintptr_t));
  void watch(const llvm::Use &Operand);
  void watch(const llvm::Instruction &I);
  void watch(const llvm::DbgRecord &Record);
  void watch(llvm::Metadata *Location);
  void watchInside(const llvm::Value *V);
  uint64_t hashUnwatched() const;

  std::vector<Watchpoint> Watchpoints;
  /// LLVM keeps attachments in a private table, so they have to be asked for.
  std::vector<const llvm::Instruction *> WithAttachments;
  /// Rare instructions and constants with a field whose address is not known.
  std::vector<const llvm::Instruction *> Hashed;
  std::vector<const llvm::Value *> HashedConstants;
  uint64_t Unwatched = 0;
};

/// The same for the names in a function, which are kept apart from its values.
class NameWatchpoints {
public:
  /// Tells whether any name came, went or changed hands since the last call,
  /// and adds to Renamed at least the values that have a new one.
  bool update(llvm::Function &F, llvm::SmallVectorImpl<llvm::Value *> &Renamed);

private:
  struct Name {
    uint32_t Bucket, Hash;
    const llvm::ValueName *Entry;
    llvm::Value *Owner;
  };

  std::vector<Name> Names;
  unsigned Buckets = 0;
};

} // namespace px
