// Fast hashes for detecting whether something has changed.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/xxhash.h"

namespace px {

/// A running hash of a series of words.
struct Hash {
  uint64_t Sum = 1;

  void word(uint64_t Word) {
    Sum = (Sum ^ Word) * 0x9E3779B97F4A7C15;
    Sum ^= Sum >> 29;
  }
  void address(const void *Address) {
    word(reinterpret_cast<uintptr_t>(Address));
  }
};

inline uint64_t hashOf(llvm::StringRef Text) { return llvm::xxh3_64bits(Text); }

/// Returns the raw bytes of an array.
template <typename T> llvm::StringRef bytesOf(llvm::ArrayRef<T> Items) {
  return {reinterpret_cast<const char *>(Items.data()),
          Items.size() * sizeof(T)};
}

} // namespace px
