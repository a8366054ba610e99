// Works out the delta of one global: in the blocks that are due, prints the
// values whose parts changed, and keeps those whose text or structure did.
#pragma once

#include "Memory.h"
#include "Stencils.h"

namespace px {

class Describer {
public:
  Describer(Identities &Ids, Printer &Print, Definitions &Metadata, Log &Out)
      : Ids(Ids), Print(Print), Metadata(Metadata), Out(Out),
        Lines(Ids, Print, Metadata) {}

  /// Gives each value of a global that has been glanced at an identity. Do this
  /// for all the globals to be described before describing any, since one may
  /// name another's blocks.
  void identify(Memory &Last);

  /// Brings Last up to date, and returns what the log lacks. With Everything,
  /// it prints the values whether or not their parts changed.
  Delta describe(Memory &Last, bool Everything);

  void forgetTypeNames() { Lines.clear(); }

private:
  void inherit(llvm::Function &F, const Memory &Last);
  void markUsers(llvm::ArrayRef<llvm::Value *> Relabelled, Memory &Last);
  template <typename Visit> bool isStale(Identity &Self, Visit VisitParts);
  void describe(const llvm::Instruction &I, Node &N);
  void describe(const llvm::BasicBlock &Block, Node &N);
  void describe(BlockMemory &B, Delta &D);

  Identities &Ids;
  Printer &Print;
  Definitions &Metadata;
  Log &Out;
  Stencils Lines;
  /// Kept for their storage.
  Node Line, Label;
  bool Everything = false;
};

} // namespace px
