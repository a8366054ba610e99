// The definitions of metadata nodes, written down once each, and again if a
// pass edits one in place.
//
// A node that is still there when a pass ends is never freed, so plain
// pointers are safe here.
#pragma once

#include "Delta.h"
#include "Printer.h"

namespace px {

class Definitions {
public:
  explicit Definitions(Printer &Print) : Print(Print) {}

  /// Takes note of a node that is about to be named in text, and returns its
  /// number.
  uint32_t meet(const llvm::MDNode *Node);
  /// Looks for nodes edited in place, and tells whether there are any.
  bool review();
  /// Prints the nodes that were met or edited since the last call.
  Delta take();

private:
  struct Entry {
    const llvm::MDNode *Node;
    uint64_t Operands;
  };

  Printer &Print;
  llvm::DenseMap<const llvm::MDNode *, uint32_t> Numbers;
  std::vector<Entry> Editable;
  std::vector<const llvm::MDNode *> Due;
};

} // namespace px
