// Some passes delete instructions, blocks or metadata and make the very same in
// their place. LLVM's text is then as it was, so the step has changed nothing,
// and what is new takes the identities and numbers of the old.
//
// That is tried out: the new are given the old ones' records by position, and
// printed. If any text differs from the log's, it is all undone.
#pragma once

#include "record/fast/DeltaBuilder.h"

namespace px {

class IdentityReuse {
public:
  IdentityReuse(llvm::Module &M, ModuleWriter &Writer, LinePrinter &Printer,
                DefinitionTracker &Definitions, DeltaBuilder &Builder)
      : M(M), Writer(Writer), Ids(Writer.Ids), Printer(Printer),
        Definitions(Definitions), Builder(Builder) {}

  /// For a dirty function whose body may read as it did.
  void reuseValues(GlobalState &State);

  /// For a step that may have left the whole module reading as it did, with new
  /// metadata nodes. Dirty has all that it touched, and NamedNodes the operands
  /// that the named metadata had.
  void reuseMetadata(llvm::ArrayRef<GlobalState *> Dirty,
                     llvm::ArrayRef<const llvm::MDNode *> NamedNodes);

private:
  bool assignByPosition(GlobalState &State);
  bool readsAsBefore(GlobalState &State);
  bool pairNodes(GlobalState &State);
  bool pairNodes(llvm::ArrayRef<const llvm::MDNode *> Old,
                 llvm::ArrayRef<const llvm::MDNode *> New);
  bool pairOperands();
  bool moduleReadsAsBefore(llvm::ArrayRef<GlobalState *> Dirty);
  void endTrial(bool Keep);

  llvm::Module &M;
  ModuleWriter &Writer;
  Identities &Ids;
  LinePrinter &Printer;
  DefinitionTracker &Definitions;
  DeltaBuilder &Builder;

  /// Each value that the trial has assigned, with its record before, if any.
  std::vector<std::pair<const llvm::Value *, std::optional<ValueRecord>>> Undo;
  /// The blocks that hold those values.
  std::vector<BlockState *> Reassigned;
  /// For each new node, the old one in its place.
  llvm::MapVector<const llvm::MDNode *, const llvm::MDNode *> Pairs;
};

/// The operands of all the named metadata, end to end.
std::vector<const llvm::MDNode *> namedNodes(const llvm::Module &M);

} // namespace px
