// Works out which block of a new dump corresponds to which block of the
// previous one. A log has only text, so this goes by names and contents.
#pragma once

#include "matching/Block.h"

namespace px {

/// Returns the partner in Old of each block in New.
Partners partnersOf(llvm::ArrayRef<Vertex> Old, const Blocks &New, Language L,
                    ReaderHost &H);

/// Returns a key for each line of a block's mask after the label.
llvm::SmallVector<Key, 16> lineKeysOf(const Block &B);

/// Returns the fraction of two blocks' lines that they have in common, from 0
/// to 1.
double similarity(const Block &Old, const Block &New);

} // namespace px
