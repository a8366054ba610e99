// Prints instructions without LLVM's printer, which takes microseconds to set
// up, for all but the first of each shape.
//
// A shape is an instruction's parts, less which values and metadata they name.
// LLVM prints the first of a shape with stand-ins for those. That text, with
// holes where the stand-ins were, is the stencil for all the others.
#pragma once

#include "Definitions.h"

#include <unordered_map>

namespace px {

class Stencils {
public:
  Stencils(const Identities &Ids, Printer &Print, Definitions &Metadata)
      : Ids(Ids), Print(Print), Metadata(Metadata) {}

  /// Sets Text to the instruction, below its debug records. The printer must
  /// have a focus.
  void print(const llvm::Instruction &I, std::string &Text);
  /// For when types have been renamed.
  void clear() { Known.clear(); }

private:
  struct Shape;
  struct Hole {
    uint32_t Offset, Index;
    bool IsNode;
  };
  struct Stencil {
    std::string Text;
    llvm::SmallVector<Hole, 4> Holes;
  };

  Stencil cut(const llvm::Instruction &I, Shape &S);
  std::string printWithStandIns(const llvm::Instruction &I, const Shape &S);
  void fill(const Stencil &Blank, const Shape &S, std::string &Text) const;

  const Identities &Ids;
  Printer &Print;
  Definitions &Metadata;
  std::unordered_map<uint64_t, Stencil> Known;
  llvm::StringMap<llvm::Value *> StandIns;
};

} // namespace px
