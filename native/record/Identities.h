// Gives globals, arguments, blocks and instructions ids that last for the whole
// run. It also gives lasting numbers to the unnamed values, metadata nodes and
// types that LLVM renumbers each time that it prints.
//
// An address is no identity, because LLVM reuses it as soon as a value is
// deleted. A value handle on each value tells us when that happens. Metadata
// nodes and types that outlive a pass are never freed, so their addresses
// are enough.
#pragma once

#include "record/FollowedFunctions.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Support/RecyclingAllocator.h"

namespace px {

class Handover;
class Identities;

/// A value's id and number, and its state when it was last logged. A value that
/// takes another's place inherits this record.
struct ValueRecord {
  /// Unique in the run, and never 0.
  uint32_t Id = 0;
  /// The id of the function that it was last seen in, or a global's own.
  uint32_t Owner = 0;
  /// The number that an unnamed value is printed with, and the series that
  /// this came from. Series 0 means that it has none.
  uint32_t Number = 0, Series = 0;
  /// Name is the hash of its name, or 0 if it has none. Text is the hash of its
  /// text, and Logged of everything that the log holds about it.
  uint64_t Name = 0, Text = 0, Logged = 0;
  uint32_t Fingerprint = 0;
  bool IsFunction = false;
};

/// The record of a live value, with a handle that reports its deletion.
class Identity final : public llvm::CallbackVH, public ValueRecord {
public:
  Identity(const llvm::Value &V, Identities &All) : CallbackVH(&V), All(All) {}

  /// For a global: the series that numbers the values inside it.
  uint32_t InnerSeries = 0;
  /// Only the fast detector uses these: the id of the block that the value was
  /// last seen in, and a hash of its printed fields.
  uint32_t Block = 0;
  uint64_t Fields = 0;
  /// Whether it is new or renamed since the last commit, so that any text that
  /// names it is out of date.
  bool IsRelabelled = false;
  /// Its name or number as IR has it, without % or @.
  std::string Spelling;

private:
  void deleted() override;
  void allUsesReplacedWith(llvm::Value *New) override;

  Identities &All;
};

/// Returns the globals in the order in which LLVM prints and numbers them.
inline auto globalsInOrder(llvm::Module &M) {
  return llvm::concat<llvm::GlobalValue>(M.globals(), M.aliases(), M.ifuncs(),
                                         M.functions());
}

/// Visits a definition's arguments, then each block and its instructions.
template <typename Visitor>
void forEachLocal(llvm::Function &F, Visitor Visit) {
  if (F.empty())
    return;
  for (llvm::Argument &A : F.args())
    Visit(A);
  for (llvm::BasicBlock &Block : F) {
    Visit(Block);
    for (llvm::Instruction &I : Block)
      Visit(I);
  }
}

/// The table of all identities of one run.
class Identities {
public:
  /// Unnamed globals are numbered from FirstGlobal, and other unnamed values
  /// from FirstLocal.
  explicit Identities(uint32_t FirstGlobal = 0, uint32_t FirstLocal = 0)
      : NextNumbers{0, FirstGlobal}, FirstLocal(FirstLocal) {}
  Identities(const Identities &) = delete;
  ~Identities() { forgetAllValues(); }

  /// The values inside other functions than these get no identities. Set it
  /// before a detector first checks the module.
  FollowedFunctions Followed;

  /// Returns V's identity, or null if it has not been identified.
  Identity *find(const llvm::Value *V) const { return Known.lookup(V); }

  /// Gives a global an identity if it has none, and notes a change of name. A
  /// new global takes the identity of a departed one of the same name, since
  /// that is how a pass changes a signature or an array's length; but not if
  /// just one of the two is a function.
  Identity &identify(const llvm::GlobalValue &G);
  /// Gives a value inside the function Parent an identity if it has none, and
  /// notes a change of name.
  Identity &identify(const llvm::Value &V, const Identity &Parent);
  /// Gives V the id and number in Record, which belonged to another value.
  Identity &assign(const llvm::Value &V, const ValueRecord &Record);
  /// Undoes assign(), given V's own record. If V's name differs from the
  /// record's, the next identify() notes that.
  void restore(const llvm::Value &V, const ValueRecord &Record);
  void forget(const llvm::Value *V);
  void forgetAllValues();
  /// Forgets every value, node and type, so that their context may be freed.
  void forgetModule();
  /// Saves or restores the counters that give ids and numbers.
  void transfer(Handover &State);
  /// Returns a new id for something that is not a value.
  uint32_t freshId() { return ++LastId; }

  /// Counts a global as deleted, though it is still in the module.
  void depart(const llvm::GlobalValue &G);
  /// Returns and forgets the ids of the departed globals that no new global has
  /// taken over.
  std::vector<uint32_t> takeDeparted();

  /// Returns a value's name, or else its number, without % or @.
  std::string nameOf(const llvm::Value &V) const;
  /// Appends a value's name or number to Text, quoted and escaped as in IR.
  /// Returns the hash of its name, or 0.
  uint64_t spell(const llvm::Value &V, std::string &Text) const;

  /// These return the lasting number of a node or an unnamed type, and give it
  /// the next one if it has none.
  uint32_t numberOf(const llvm::MDNode &Node);
  uint32_t numberOf(const llvm::StructType &Type);
  /// Returns the id under which the log holds a type's definition.
  uint32_t idOf(const llvm::StructType &Type);
  /// Away from its module LLVM prints an unnamed type as %"type 0x55d0...". If
  /// Rest begins with that string, this takes it off and appends the number.
  bool consumeTypeAddress(llvm::StringRef &Rest, std::string &Text) const;

  struct TypeRecord {
    uint32_t Id = 0;
    std::optional<uint32_t> Number;
  };
  llvm::DenseMap<const llvm::MDNode *, uint32_t> NodeNumbers;
  llvm::DenseMap<const void *, TypeRecord> Types;

  /// Called on a value's deletion, before it is forgotten.
  std::function<void(const Identity &)> OnDeletion;
  /// Since the last commit: the id of each instruction whose uses went to
  /// another value, and that value.
  std::vector<std::pair<uint32_t, llvm::WeakTrackingVH>> Replacements;
  /// Clears IsRelabelled and the replacements, once a version has been logged.
  void commit();

private:
  friend class Identity;
  std::pair<Identity *, bool> findOrCreate(const llvm::Value &V);
  void label(const llvm::Value &V, Identity &Ident, uint32_t Series);
  void markRelabelled(Identity &Ident);
  void noteDeparture(const ValueRecord &Record);

  llvm::RecyclingAllocator<llvm::BumpPtrAllocator, Identity> Allocator;
  llvm::DenseMap<const llvm::Value *, Identity *> Known;
  std::vector<const llvm::Value *> Relabelled;
  /// The departed globals, by the hash of their names, or by id if unnamed.
  llvm::MapVector<uint64_t, ValueRecord> Departed;
  /// Counters for numbering unnamed values. [0] is unused, [1] numbers globals,
  /// and each function has one. A pass changes a signature by making a new
  /// function, so a function's counter is found by its name, and a new argument
  /// takes the number of the one that it replaces.
  std::vector<uint32_t> NextNumbers;
  uint32_t FirstLocal;
  llvm::StringMap<uint32_t> SeriesByFunction;
  llvm::DenseMap<const llvm::Value *, ValueRecord> ReplacedArguments;
  uint32_t LastId = 0, NextNodeNumber = 0, NextTypeNumber = 0;
};

} // namespace px
