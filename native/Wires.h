// Tells that a block has not changed, ten times as fast as by hashing it.
//
// A wire is the address of a word in one of LLVM's objects, and what that word
// held. Checking wires follows no pointer and asks nothing's kind. A wire comes
// after those on the pointers that lead to it, and the check stops at the first
// that is broken, so it never reads what has been freed.
//
// Wires cover all of Parts.h. One may break for nothing, which costs only time.
#pragma once

#include "llvm/IR/Function.h"

#include <vector>

namespace px {

class BlockWires {
public:
  void lay(const llvm::BasicBlock &Block);
  /// The block must be alive, and must not have lost an instruction.
  bool areIntact() const;
  void prefetch() const {
    for (size_t At = 0; At < 32; At += 4)
      __builtin_prefetch(Wires.data() + At);
  }

  /// Whether its text may name a value without being one of its users.
  bool hasLooseEnds() const { return !Hashed.empty(); }

private:
  struct Wire {
    const char *Address;
    uintptr_t Word;
  };

  void watch(const void *Address, size_t Bytes = sizeof(uintptr_t));
  void watch(const llvm::Use &Operand);
  void watch(const llvm::Instruction &I);
  void watch(const llvm::DbgRecord &Record);
  void watch(llvm::Metadata *Location);
  void watchInside(const llvm::Value *V);
  uint64_t hashOfTheRest() const;

  std::vector<Wire> Wires;
  /// LLVM keeps attachments in a private table, so they have to be asked for.
  std::vector<const llvm::Instruction *> WithAttachments;
  /// Rare instructions that keep a part out of reach.
  std::vector<const llvm::Instruction *> Hashed;
  uint64_t Rest = 0;
};

/// The same for the names in a function, which are kept apart from its values.
class NameWires {
public:
  /// Tells whether any name came, went or changed hands since the last call,
  /// and adds to Renamed at least the values that have a new one.
  bool update(llvm::Function &F, llvm::SmallVectorImpl<llvm::Value *> &Renamed);
  size_t size() const { return Names.size(); }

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
