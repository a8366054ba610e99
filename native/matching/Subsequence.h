// Finds a long common subsequence of two sequences, by patience diffing.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace px {

/// A hash that stands for a line, or whatever else is compared. Its top bit is
/// clear, since a DenseMap reserves the highest numbers.
using Key = uint64_t;

template <typename... Ts> Key keyOf(const Ts &...Parts) {
  return size_t(llvm::hash_combine(Parts...)) >> 1;
}

using Positions = std::vector<std::pair<unsigned, unsigned>>;

/// Returns the pairs of indices in A and B of the lines that they have in
/// common, in order. It anchors on lines that are unique, which most lines of
/// SSA are; that is quick, and gives what a reader expects. Tick is called
/// during long work, and may throw to cancel it.
Positions commonSubsequence(llvm::ArrayRef<Key> A, llvm::ArrayRef<Key> B,
                            llvm::function_ref<void()> Tick);

} // namespace px
