// Works out the delta of one global: prints the values whose parts changed,
// and keeps those whose text or structure did.
#pragma once

#include "Definitions.h"

namespace px {

/// What we keep of a global between steps.
struct Memory {
  Entity Summary;
  llvm::WeakVH Global;
  /// Cheap hashes, to tell whether it needs describing.
  uint64_t Header = 0, Body = 0;
  /// A hash of all its text.
  uint64_t Text = 0;
  std::string FirstLine;
  /// As valuesIn() lists them.
  std::vector<Traits> Values;
};

/// A function's arguments, then each block and that block's instructions.
std::vector<llvm::Value *> valuesIn(llvm::GlobalValue &G);

class Describer {
public:
  Describer(Identities &Ids, Printer &Print, Definitions &Metadata, Log &Out)
      : Ids(Ids), Print(Print), Metadata(Metadata), Out(Out) {}

  /// Gives each value in G an identity. Do this for all the globals to be
  /// described before describing any, since one may name another's blocks.
  void identify(llvm::GlobalValue &G, Memory &Last);

  /// Brings Last up to date, and returns what the log lacks. With Everything,
  /// it prints all the values, whether or not their parts changed.
  Delta describe(llvm::GlobalValue &G, Memory &Last, bool Everything);

private:
  void inherit(llvm::GlobalValue &G, const Memory &Last,
               llvm::ArrayRef<llvm::Value *> Values);
  template <typename Visit> bool isStale(Identity &Self, Visit VisitParts);
  Node describe(const llvm::Instruction &I);
  Node describe(const llvm::BasicBlock &Block);

  Identities &Ids;
  Printer &Print;
  Definitions &Metadata;
  Log &Out;
  bool Everything = false;
};

} // namespace px
