// Offers the writer what has changed in a global: in its dirty blocks, it
// prints the values whose printed fields differ.
#pragma once

#include "record/fast/GlobalState.h"
#include "record/fast/InstructionTextCache.h"

namespace px {

class DeltaBuilder {
public:
  DeltaBuilder(ModuleWriter &Writer, LinePrinter &Printer,
               DefinitionTracker &Definitions)
      : Writer(Writer), Ids(Writer.Ids), Printer(Printer),
        Definitions(Definitions), Instructions(Ids, Printer, Definitions) {}

  /// Brings State up to date, and tells whether its text changed. All that its
  /// dirty parts refer to must have been identified. A value is printed again
  /// if its Fields are 0, whatever they hash to now.
  bool describe(GlobalState &State);

  /// The text of a block's label or of an instruction. It lasts until the next
  /// call.
  llvm::StringRef textOf(const llvm::Value &V);
  void forgetTypeNames() { Instructions.clear(); }

private:
  void describe(BlockState &B);
  void describeHeader(GlobalState &State);
  void printLabel(const llvm::BasicBlock &Block, std::string &Text) const;

  ModuleWriter &Writer;
  Identities &Ids;
  LinePrinter &Printer;
  DefinitionTracker &Definitions;
  InstructionTextCache Instructions;
  /// Kept for their storage.
  Node Line, Label;
};

} // namespace px
