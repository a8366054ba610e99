// Prints single lines of IR with LLVM's own printer, changed in two ways:
// whatever is unnamed has its lasting number, and attribute groups are spelled
// out.
//
// This touches the live IR. LLVM's printer begins by walking the module and
// numbering the function of what it is to print, so for the length of a call
// that value is given an empty parent, and unnamed values are lent names. All
// of it is undone before the call returns, and no list or symbol table changes.
#pragma once

#include "record/MetadataSlots.h"

namespace px {

/// Lends names to values until it is destroyed.
class LentNames {
public:
  explicit LentNames(llvm::StringMap<llvm::Value *> &Storage)
      : Storage(Storage) {}
  LentNames(const LentNames &) = delete;
  ~LentNames();

  void lend(const llvm::Value &V, const llvm::Twine &Name);

private:
  llvm::StringMap<llvm::Value *> &Storage;
  llvm::SmallVector<std::pair<llvm::Value *, llvm::ValueName *>, 8> Own;
};

class LinePrinter {
public:
  LinePrinter(llvm::Module &M, Identities &Ids);

  /// An instruction, below its debug records. The values that it refers to must
  /// have names, if only lent ones.
  std::string instruction(const llvm::Instruction &I);
  /// A variable, alias or declaration, or the first line of a definition.
  std::string header(llvm::GlobalValue &G);
  /// The target, inline assembly and named metadata.
  std::string preamble();
  std::string definition(const llvm::MDNode &Node);
  std::string definition(const llvm::StructType &Type);

  /// The module's metadata when the printer was made, in LLVM's order.
  llvm::ArrayRef<const llvm::MDNode *> initialNodes() const {
    return llvm::ArrayRef(Slots.nodes()).take_front(InitialNodes);
  }
  LentNames lendNames() { return LentNames(NameStorage); }

  /// The struct types that text has named since somebody last cleared this.
  std::vector<llvm::StructType *> NewTypes;
  /// Has each type listed in NewTypes again when it is next named.
  void forgetTypes() { SeenTypes.clear(); }
  void noteType(llvm::Type *Type);

private:
  struct Preparation;
  std::string firstLine(const llvm::Function &F);
  std::string withLastingNumbers(llvm::StringRef Text,
                                 llvm::AttributeSet Group = {});

  llvm::Module &M;
  Identities &Ids;
  llvm::Module EmptyModule;
  /// The second is in a function with variable arguments.
  llvm::BasicBlock *EmptyBlocks[2];
  MetadataSlots Slots;
  size_t InitialNodes;
  llvm::StringMap<llvm::Value *> NameStorage;
  llvm::DenseSet<llvm::Type *> SeenTypes;
};

} // namespace px
