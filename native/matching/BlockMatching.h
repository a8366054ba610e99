// Finds which block of a new dump is which of the last. A log has no
// identities of its own.
#pragma once

#include "matching/Block.h"

namespace px {

Partners partnersOf(llvm::ArrayRef<Vertex> Old, const Blocks &New, Language L,
                    Host &H);

/// The lines of a block's mask, but for its first.
llvm::SmallVector<Key, 16> linesOf(const Block &B);

/// The share of their lines that both have.
double likeness(const Block &Old, const Block &New);

} // namespace px
