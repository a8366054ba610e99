// Prints single lines of IR with LLVM's own printer, changed in two ways:
// unnamed values and metadata keep one number for the whole run, and attribute
// groups are spelled out.
#pragma once

#include "Identities.h"

#include "llvm/IR/ModuleSlotTracker.h"

namespace px {

class Printer {
public:
  /// Metadata is numbered from FirstNode.
  Printer(llvm::Module &M, const Identities &Ids, uint32_t FirstNode);

  /// Lines of a global may be printed while one of these lives, and the module
  /// may not be used for anything else. Its values must have been identified.
  class Focus {
  public:
    /// With no global, for metadata and the module's own lines.
    Focus(Printer &P, llvm::GlobalValue *G);
    ~Focus();

  private:
    Printer &P;
    llvm::GlobalValue *G;
    llvm::SmallVector<llvm::Value *> Named;
  };

  /// An instruction, below its debug records. Its local values must have names.
  std::string instruction(const llvm::Instruction &I);
  /// A variable, alias or declaration, or the first line of a definition.
  std::string header(llvm::GlobalValue &G);
  /// The target, inline assembly and named metadata.
  std::string preamble();
  std::string definition(const llvm::MDNode &Node);

  /// Numbers a node, and those that it reaches. Do this before printing
  /// anything that names it.
  uint32_t number(const llvm::MDNode &Node);

  /// A number that no node has yet.
  uint32_t nextNumber() const {
    return FirstNode + Storage->getNextMetadataSlot();
  }
  /// Text that LLVM printed of this module, with our numbers for its nodes.
  std::string withLastingNodeNumbers(llvm::StringRef Text) const;

  /// Tells of an unnamed value that LLVM could not number from where it is
  /// used: a global made during the run, or a block whose address is taken.
  void pin(llvm::Value &V);

private:
  std::string firstLine(const llvm::Function &F);
  std::string steady(llvm::StringRef Text, llvm::AttributeSet Group) const;

  llvm::Module &M;
  const Identities &Ids;
  uint32_t FirstNode;
  /// Each call of LLVM's printer begins by walking all the globals of the
  /// value's module. A global in focus is lent to this empty one.
  llvm::Module Blank;
  /// Printing an instruction begins by numbering all of its function. So it is
  /// lent to one of these, the second if its own has variable arguments.
  llvm::BasicBlock *Nowhere[2];
  llvm::ModuleSlotTracker Slots;
  llvm::AbstractSlotTrackerStorage *Storage = nullptr;
  llvm::DenseMap<uint64_t, unsigned> UnnamedTypes;
  llvm::DenseSet<uint32_t> PinnedIds;
  std::vector<llvm::WeakVH> Pinned;
};

} // namespace px
