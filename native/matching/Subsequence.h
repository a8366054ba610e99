// Finds what two sequences have in common.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace px {

/// Stands for a line, or whatever else is compared. The top bit is clear,
/// since a DenseMap reserves the highest numbers.
using Key = uint64_t;

template <typename... Ts> Key keyOf(const Ts &...Parts) {
  return size_t(llvm::hash_combine(Parts...)) >> 1;
}

using Positions = std::vector<std::pair<unsigned, unsigned>>;

/// The positions of the lines that stay, in order. Most lines of SSA are
/// unique, so anchoring on those is both quick and what a reader expects.
/// `Tick` is called during long work, and may throw to end it.
Positions common(llvm::ArrayRef<Key> A, llvm::ArrayRef<Key> B,
                 llvm::function_ref<void()> Tick);

} // namespace px
