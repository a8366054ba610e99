// The nodes of one delta. See NodeRow in passexplorer/store/schema.py.
#pragma once

#include "llvm/ADT/SmallVector.h"

#include <string>
#include <vector>

namespace px {

struct DumpNode {
  uint32_t Id;
  uint32_t Name;
  llvm::SmallVector<uint32_t, 0> Children;
  llvm::SmallVector<uint32_t, 2> Links;
  std::string Text;
};

using Nodes = std::vector<DumpNode>;

/// What a dump has that the last had not.
struct Revision {
  Nodes Edits;
  /// The same text, with metadata or attributes that no dump had shown. Any
  /// pass may be the cause.
  Nodes Findings;
};

} // namespace px
