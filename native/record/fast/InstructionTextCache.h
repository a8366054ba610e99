// Prints most instructions without LLVM's printer, which takes microseconds to
// set up for each call.
//
// An instruction's "shape" is all its printed fields except which values and
// metadata nodes they name. LLVM prints the first instruction of each shape,
// with placeholders for those names. That text, with a hole for each
// placeholder, is the template for all later instructions of the same shape.
#pragma once

#include "record/fast/DefinitionTracker.h"

#include <unordered_map>

namespace px {

/// Prints instructions by filling in one cached template for each shape.
class InstructionTextCache {
public:
  InstructionTextCache(const Identities &Ids, LinePrinter &Printer,
                       DefinitionTracker &Definitions)
      : Ids(Ids), Printer(Printer), Definitions(Definitions) {}

  /// Sets Text to the instruction's debug records followed by the instruction,
  /// and returns the fingerprint of that text.
  uint32_t print(const llvm::Instruction &I, std::string &Text);
  /// Drops all templates. Call this when a type has been renamed.
  void clear() { Templates.clear(); }

private:
  struct Shape;
  /// A place in a template's text. Index selects what goes there from
  /// Shape::Nodes if IsNode is set, and otherwise from Shape::Values.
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
