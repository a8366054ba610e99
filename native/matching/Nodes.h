// The changes that one dump makes, in the form in which a trace stores them.
#pragma once

#include "llvm/ADT/SmallVector.h"

#include <string>
#include <vector>

namespace px {

/// A function's first line, a label, an instruction or a metadata definition.
/// See NodeRow in passexplorer/store/schema.py.
struct DumpNode {
  uint32_t Id;
  uint32_t Name;
  llvm::SmallVector<uint32_t, 0> Children;
  llvm::SmallVector<uint32_t, 2> Links;
  std::string Text;
};

using Nodes = std::vector<DumpNode>;

/// The nodes in which a dump differs from the one before.
struct Revision {
  /// The nodes that the pass before the dump changed.
  Nodes Edits;
  /// Nodes whose text is the same except for metadata or attributes that no
  /// earlier dump showed. Any earlier pass may have changed those.
  Nodes Findings;
};

} // namespace px
