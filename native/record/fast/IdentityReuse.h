// Some passes delete instructions, blocks or metadata and create identical ones
// in their place. LLVM then prints the same text as before, so the step counts
// as having changed nothing, and the new objects take over the identities and
// numbers of the old.
//
// This case is detected by a trial: each new object is given the record of the
// old one at its position, and is printed. If any text differs from the log's,
// the trial is undone.
#pragma once

#include "record/fast/DeltaBuilder.h"

namespace px {

/// Hands the identities of deleted objects on to identical replacements.
class IdentityReuse {
public:
  IdentityReuse(llvm::Module &M, ModuleWriter &Writer, LinePrinter &Printer,
                DefinitionTracker &Definitions, DeltaBuilder &Builder)
      : M(M), Writer(Writer), Ids(Writer.Ids), Printer(Printer),
        Definitions(Definitions), Builder(Builder) {}

  /// If the body of a dirty function prints as it did before, gives its new
  /// values the identities of the old.
  void reuseValues(GlobalState &State);

  /// If the whole module prints as it did before but has new metadata nodes,
  /// gives those the numbers of the old. Dirty lists every global that the step
  /// touched, and NamedNodes the operands that the named metadata had before
  /// it.
  void reuseMetadata(llvm::ArrayRef<GlobalState *> Dirty,
                     llvm::ArrayRef<const llvm::MDNode *> NamedNodes);

private:
  bool assignByPosition(GlobalState &State);
  bool printsAsBefore(GlobalState &State);
  bool pairNodes(GlobalState &State);
  bool pairNodes(llvm::ArrayRef<const llvm::MDNode *> Old,
                 llvm::ArrayRef<const llvm::MDNode *> New);
  bool pairOperands();
  bool modulePrintsAsBefore(llvm::ArrayRef<GlobalState *> Dirty);
  void endTrial(bool Keep);

  llvm::Module &M;
  ModuleWriter &Writer;
  Identities &Ids;
  LinePrinter &Printer;
  DefinitionTracker &Definitions;
  DeltaBuilder &Builder;

  /// Each value that the trial has assigned, with its earlier record if it had
  /// one.
  std::vector<std::pair<const llvm::Value *, std::optional<ValueRecord>>>
      UndoLog;
  /// The blocks that hold those values.
  std::vector<BlockState *> ReassignedBlocks;
  /// Maps each new node to the old node that it replaces.
  llvm::MapVector<const llvm::MDNode *, const llvm::MDNode *> OldNodeOf;
};

/// Returns the operands of all the module's named metadata as one list.
std::vector<const llvm::MDNode *> namedNodes(const llvm::Module &M);

} // namespace px
