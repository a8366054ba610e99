// Gives the writer the text of what has changed in a global. Only dirty blocks
// are visited, and within them only the values whose printed fields differ are
// printed.
#pragma once

#include "record/fast/GlobalState.h"
#include "record/fast/InstructionTextCache.h"

namespace px {

/// Prints the changed parts of globals that are still IR. MachineDeltaBuilder
/// does the same for machine code.
class DeltaBuilder {
public:
  DeltaBuilder(ModuleWriter &Writer, LinePrinter &Printer,
               DefinitionTracker &Definitions)
      : Writer(Writer), Ids(Writer.Ids), Printer(Printer),
        Definitions(Definitions), Instructions(Ids, Printer, Definitions) {}

  /// Logs the dirty parts of a global, brings State up to date, and returns
  /// whether the global's text changed. Every value that the dirty parts refer
  /// to must have an identity. A value whose Identity::Fields is 0 is always
  /// printed again.
  bool describe(GlobalState &State);

  /// Returns the text of a block's label or of an instruction. The result is
  /// valid until the next call.
  llvm::StringRef textOf(const llvm::Value &V);
  /// Drops all cached text. Call this when a type has been renamed.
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
  /// Scratch nodes, which are members only so that their storage is reused.
  Node Line, Label;
};

} // namespace px
