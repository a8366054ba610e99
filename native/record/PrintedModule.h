// Prints a module with LLVM's own printer, cuts the text into the pieces that
// the log holds, and replaces LLVM's numbers in them with lasting ones.
#pragma once

#include "record/Identities.h"

namespace px {

class PrintedModule {
public:
  explicit PrintedModule(llvm::Module &M);
  PrintedModule(const PrintedModule &) = delete;

  /// Returns a hash that is equal for two modules that LLVM prints the same.
  uint64_t hash() const;

  /// Cuts the text up. Everything below needs this, and every value in the
  /// module that is present needs an identity.
  void split();

  /// Returns the text of a value, with lasting numbers. With KeepsLocalNumbers,
  /// the function's own values keep LLVM's numbers.
  std::string textOf(const llvm::Value &V, Identities &Ids,
                     bool KeepsLocalNumbers = false);
  std::string preamble(Identities &Ids);
  std::string definitionOf(size_t Slot, Identities &Ids);
  std::string definitionOf(const llvm::StructType &Type, Identities &Ids);

  /// The metadata nodes and the struct types, in LLVM's order.
  std::vector<const llvm::MDNode *> Nodes;
  std::vector<llvm::StructType *> Types;

private:
  struct Annotator;
  std::string renumber(llvm::StringRef Text, const llvm::Value *Owner,
                       Identities &Ids, bool KeepsLocalNumbers = false);
  const llvm::Value *local(const llvm::Function &F, uint32_t Slot);
  void splitLines();

  llvm::Module &M;
  std::string Text, Preamble;
  /// For each value, the offset at which LLVM announced it.
  std::vector<std::pair<const llvm::Value *, size_t>> Offsets;
  llvm::DenseMap<const llvm::Value *, llvm::StringRef> Pieces;
  std::vector<llvm::StringRef> NodeLines;
  llvm::StringMap<llvm::StringRef> TypeLines;
  /// These three are indexed by LLVM's numbers.
  std::vector<llvm::StructType *> UnnamedTypes;
  std::vector<const llvm::GlobalValue *> UnnamedGlobals;
  llvm::DenseMap<const llvm::Function *, std::vector<const llvm::Value *>>
      UnnamedLocals;
  /// The functions, by the names with which a blockaddress refers to them.
  llvm::StringMap<const llvm::Function *> Functions;
};

} // namespace px
