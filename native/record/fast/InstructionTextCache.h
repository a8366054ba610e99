// Prints instructions without LLVM's printer, which takes microseconds to set
// up, for all but the first of each shape.
//
// A shape is an instruction's printed fields, less which values and metadata
// they name. LLVM prints the first of a shape with placeholders for those. That
// text, with holes where they were, is the template for all the others.
#pragma once

#include "record/fast/DefinitionTracker.h"

#include <unordered_map>

namespace px {

class InstructionTextCache {
public:
  InstructionTextCache(const Identities &Ids, LinePrinter &Printer,
                       DefinitionTracker &Definitions)
      : Ids(Ids), Printer(Printer), Definitions(Definitions) {}

  /// Sets Text to the instruction, below its debug records, and returns a
  /// fingerprint of that.
  uint32_t print(const llvm::Instruction &I, std::string &Text);
  /// For when types have been renamed.
  void clear() { Templates.clear(); }

private:
  struct Shape;
  struct Hole {
    uint32_t Offset, Index;
    bool IsNode;
  };
  struct Template {
    std::string Text;
    llvm::SmallVector<Hole, 4> Holes;
    uint32_t Fingerprint = 0;
  };

  Template makeTemplate(const llvm::Instruction &I, Shape &S);
  std::string printWithPlaceholders(const llvm::Instruction &I, const Shape &S);
  uint32_t fill(const Template &Cached, const Shape &S,
                std::string &Text) const;

  const Identities &Ids;
  LinePrinter &Printer;
  DefinitionTracker &Definitions;
  std::unordered_map<uint64_t, Template> Templates;
};

} // namespace px
