// Lasting identities for globals, arguments, blocks and instructions.
//
// An address is no identity, because LLVM reuses it as soon as a value is
// deleted. A value handle on each value tells us when that happens.
#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"

namespace px {

class Identities;

/// While text is printed, some unnamed values are called this, then their
/// number. See Printer::pin.
constexpr llvm::StringLiteral PinPrefix = "passexplorer.pinned.";

/// Who a value is, and how it stood when it was last written down.
struct Traits {
  /// Unique in the run, and never 0.
  uint32_t Id = 0;
  /// The number that an unnamed value is printed with, or -1.
  int32_t Number = -1;
  /// The counter that Number came from.
  const uint32_t *Counter = nullptr;
  /// Hashes of its name, its parts, its text, and all that the log has of it.
  uint64_t Name = 0, Parts = 0, Text = 0, Logged = 0;
};

class Identity final : public llvm::CallbackVH, public Traits {
public:
  Identity(const llvm::Value &V, Identities &All);

  /// The id of the function that it was last seen in, or a global's own.
  uint32_t Owner = 0;
  /// The id of the block that it was last seen in, or a block's own.
  uint32_t Home = 0;
  /// Its name or number as IR has it, without % or @.
  std::string Spelling;
  /// For a global: the counter that numbers the values inside it.
  uint32_t *Inside = nullptr;

private:
  void deleted() override;
  void allUsesReplacedWith(llvm::Value *New) override;

  Identities &All;
};

class Identities {
public:
  /// Null for a value that has not been identified.
  Identity *find(const llvm::Value *V) const;

  /// Gives a global an identity, if it has none, and notes a change of name.
  Identity &identify(const llvm::GlobalValue &G);
  /// The same for a value inside the function Parent. If V is new it becomes
  /// Heir, when that is given.
  Identity &identify(const llvm::Value &V, const Identity &Parent,
                     const Traits *Heir = nullptr);
  /// Hands a value's identity on to its twin in another module.
  void transfer(const llvm::Value &From, const llvm::Value &To);
  /// An id for something that is not a value.
  uint32_t fresh() { return ++LastId; }
  void forget(const llvm::Value *V);

  /// What a value is called, without % or @: its name, or else its number.
  std::string nameOf(const llvm::Value &V) const;
  /// Appends the same to Text, quoted and escaped as in IR.
  void spell(const llvm::Value &V, std::string &Text) const;

  // What has happened since the reader last cleared these.

  /// Values that are new or renamed: any text that names one is out of date.
  llvm::DenseSet<const llvm::Value *> Relabelled;
  /// The ids of the globals that were deleted, or lost a value.
  llvm::SetVector<uint32_t> Disturbed;
  /// The ids of the blocks that were deleted, or lost an instruction.
  llvm::DenseSet<uint32_t> Bereaved;

  /// The id of each instruction whose uses went to another value, and that
  /// value.
  std::vector<std::pair<uint32_t, llvm::WeakTrackingVH>> Replacements;

private:
  friend class Identity;
  Identity &meet(const llvm::Value &V, const Traits *Heir);
  void label(const llvm::Value &V, Identity &Self, uint32_t &Counter);

  llvm::DenseMap<const llvm::Value *, std::unique_ptr<Identity>> Known;
  /// A pass changes a signature by moving the body to a new function of the
  /// same name. So counters go by name, and the new arguments keep the numbers
  /// of those that they replace.
  llvm::StringMap<uint32_t> Counters;
  llvm::DenseMap<const llvm::Value *, Traits> ReplacedArguments;
  uint32_t LastId = 0, GlobalCounter = 0;
};

} // namespace px
