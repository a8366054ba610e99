// Prints single lines of IR with LLVM's own printer, with two differences:
// unnamed values and nodes have their lasting numbers, and attribute groups are
// written out in full.
//
// This temporarily modifies the live IR. LLVM's printer begins by walking the
// module and numbering the function that contains what it is to print. To avoid
// that cost, the value is given an empty parent during the call, and unnamed
// values are lent names. All of this is undone before the call returns, and no
// list or symbol table changes.
#pragma once

#include "record/MetadataSlots.h"

namespace px {

/// Gives values temporary names, bypassing the symbol tables, and restores
/// their own names when it is destroyed.
class LentNames {
public:
  explicit LentNames(llvm::StringMap<llvm::Value *> &Storage)
      : Storage(Storage) {}
  LentNames(const LentNames &) = delete;
  ~LentNames();

  void lend(const llvm::Value &V, const llvm::Twine &Name);

private:
  llvm::StringMap<llvm::Value *> &Storage;
  llvm::SmallVector<std::pair<llvm::Value *, llvm::ValueName *>, 8>
      OriginalNames;
};

/// Prints one instruction, header or definition at a time.
class LinePrinter {
public:
  LinePrinter(llvm::Module &M, Identities &Ids);

  /// Prints an instruction's debug records, followed by the instruction. The
  /// values that it refers to must have names, which may be lent ones.
  std::string instruction(const llvm::Instruction &I);
  /// Prints a variable, alias or declaration, or the first line of a function's
  /// definition.
  std::string header(llvm::GlobalValue &G);
  /// Prints the module's source file name, target, inline assembly and named
  /// metadata.
  std::string preamble();
  /// Prints the line `!N = ...` that defines a node.
  std::string definition(const llvm::MDNode &Node);
  /// Prints the line `%T = type ...` that defines a struct type.
  std::string definition(const llvm::StructType &Type);

  /// Returns the nodes that the module had when the printer was created, in
  /// LLVM's order.
  llvm::ArrayRef<const llvm::MDNode *> initialNodes() const {
    return llvm::ArrayRef(Slots.nodes()).take_front(InitialNodeCount);
  }
  LentNames lendNames() { return LentNames(NameStorage); }

  /// The struct types first seen since the printer's user last cleared this
  /// list.
  std::vector<llvm::StructType *> NewTypes;
  /// Forgets which types were seen, so that each is added to NewTypes again
  /// when it is next printed.
  void forgetTypes() { SeenTypes.clear(); }
  /// Adds to NewTypes the identified struct types within Type, itself included,
  /// that have not been seen yet.
  void noteType(llvm::Type *Type);

private:
  struct LinePreparer;
  std::string firstLine(const llvm::Function &F);
  std::string withLastingNumbers(llvm::StringRef Text,
                                 llvm::AttributeSet Group = {});

  llvm::Module &M;
  Identities &Ids;
  llvm::Module EmptyModule;
  /// Temporary parents for instructions. The second is in a variadic function.
  llvm::BasicBlock *PlaceholderBlocks[2];
  MetadataSlots Slots;
  size_t InitialNodeCount;
  llvm::StringMap<llvm::Value *> NameStorage;
  llvm::DenseSet<llvm::Type *> SeenTypes;
};

} // namespace px
