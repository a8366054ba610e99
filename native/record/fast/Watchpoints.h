// Checks that a block has not changed, ten times as fast as hashing it would.
//
// A watchpoint is the address of one word in one of LLVM's objects, with the
// value that the word held. Checking it follows no pointer and tests no type.
// Each watchpoint comes after the watchpoints on the pointers that lead to its
// object, and the check stops at the first difference, so it never reads freed
// memory.
//
// Reading the watchpoints is most of the cost. So the words that every
// instruction has, and those of a debug record, share one address.
//
// The watchpoints cover every field in PrintedFields.h. One may differ although
// the text does not, which only costs time.
#pragma once

#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/Function.h"

#include <vector>

namespace px {

/// The watchpoints on one basic block and its instructions.
class BlockWatchpoints {
public:
  /// Replaces the watchpoints with ones on the block as it is now.
  void arm(const llvm::BasicBlock &Block);
  /// Returns whether nothing watched has changed since arm(). The block must be
  /// alive, and none of its instructions may have been deleted.
  bool areIntact() const;
  /// Prefetches the first watchpoints, for a call to areIntact() soon after.
  void prefetch() const {
    __builtin_prefetch(Instructions.data());
    __builtin_prefetch(Watchpoints.data());
  }

private:
  struct Watchpoint {
    const char *Address;
    uintptr_t Word;
  };
  /// The words that every instruction has.
  struct InstructionWords {
    const llvm::Instruction *Address;
    uintptr_t KindAndFlags, Type, Next, Location, Marker;

    explicit InstructionWords(const llvm::Instruction &I);
    bool areIntact() const;
  };
  /// All the words of a debug record, and the list's pointer that leads to it.
  struct RecordWords {
    Watchpoint Link;
    const llvm::DbgRecord *Address;
    char Bytes[sizeof(llvm::DbgVariableRecord)];

    bool areIntact() const;
  };

  void fillLists(const llvm::BasicBlock &Block);
  void watchRecordsOf(const llvm::DbgMarker &Marker);
  void watch(const void *Address, size_t Bytes = sizeof(uintptr_t));
  void watch(const llvm::Use &Operand);
  void watch(const llvm::Instruction &I);
  void watch(llvm::Metadata *Location);
  void watchCompoundConstant(const llvm::Value *V);
  uint64_t hashUnwatched() const;

  /// The three lists are checked in this order, since each leads to the next.
  std::vector<InstructionWords> Instructions;
  std::vector<RecordWords> Records;
  std::vector<Watchpoint> Watchpoints;
  /// The instructions whose metadata attachments are hashed. LLVM keeps those
  /// in a private table, so they cannot be watched by address.
  std::vector<const llvm::Instruction *> WithAttachments;
  /// Rare instructions and constants that are hashed, because they have a field
  /// whose address is not known.
  std::vector<const llvm::Instruction *> HashedInstructions;
  std::vector<const llvm::Value *> HashedConstants;
  uint64_t UnwatchedHash = 0;
};

/// Watches the names of a function's values, which LLVM keeps in a symbol table
/// apart from the values.
class NameWatchpoints {
public:
  /// Returns whether any name was added, removed or moved to another value
  /// since the last call. Adds to Renamed every value with a new name, and
  /// possibly others.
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
