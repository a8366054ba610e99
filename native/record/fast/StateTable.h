// Holds the state of every global and block, and keeps those states consistent
// with the module's lists of globals.
#pragma once

#include "record/ChangeDetector.h"
#include "record/fast/Attribution.h"
#include "record/fast/GlobalState.h"

#include "llvm/ADT/SetVector.h"

namespace px {

/// Owns the GlobalStates, and the queue of those that the current check must
/// log.
class StateTable {
public:
  StateTable(const ChangeDetector::Context &C, Attribution &Attributor);
  StateTable(const StateTable &) = delete;
  ~StateTable() { Ids.OnDeletion = nullptr; }

  /// Returns the state of a global, or null if it has none yet.
  GlobalState *find(const llvm::Value *G) const;
  /// Returns the state of the global with this ModuleWriter serial number, or
  /// null.
  GlobalState *findBySerial(uint32_t Serial) const;
  /// Returns the state of the block that a value was last seen in, or null.
  BlockState *blockOf(const Identity &Ident) const {
    return Blocks.lookup(Ident.Block);
  }
  /// Registers B under a new id, or unregisters it if Id is 0.
  void setId(BlockState &B, uint32_t Id);
  /// Frees the states of the blocks that have left a function.
  void dropFormerBlocks(GlobalState &State);
  /// Frees the states of all of a function's blocks.
  void dropAllBlocks(GlobalState &State);

  /// Returns the state of a global. A new global is given a state and a place
  /// in the log's list. Returns null if G is dead or outside the module.
  GlobalState *findOrCreate(llvm::GlobalValue &G);
  /// Treats a global as deleted, although LLVM has not freed it yet.
  void markDeleted(GlobalState &State);
  /// Removes from the log the deleted globals that no new global has replaced.
  void removeDeparted();

  /// Returns whether globals seem to have been added or removed. This takes
  /// constant time, and can miss a change.
  bool hasListChanged() const { return listSummary() != LastListSummary; }
  /// Finds the globals that were added at the ends of the module's lists. Calls
  /// readList() if those do not explain the size of the symbol table.
  void readListEnds();
  /// Walks all the module's globals to find those that were added, removed or
  /// moved.
  void readList();

  /// Queues a global to be logged at the end of the current check.
  void enqueue(GlobalState &State);
  std::vector<GlobalState *> Queue;
  /// The functions that have lost a value since the last check.
  llvm::SetVector<GlobalState *> FunctionsWithDeletions;

private:
  void valueDeleted(const Identity &Ident);
  void noteDeparture(GlobalState &State, bool LeftSymbolTable);
  GlobalState &getOrCreateState(llvm::GlobalValue &G);
  llvm::GlobalValue *previousPresent(llvm::GlobalValue *G, int List) const;
  uint64_t listSummary() const;

  const ChangeDetector::Context C;
  Identities &Ids;
  Attribution &Attributor;
  /// Globals and Blocks are keyed by id. A global's state is never freed,
  /// because other states point to it.
  llvm::DenseMap<uint32_t, std::unique_ptr<GlobalState>> Globals;
  llvm::DenseMap<uint32_t, BlockState *> Blocks;
  llvm::DenseMap<uint32_t, GlobalState *> BySerial;
  uint64_t LastListSummary = 0;
  /// The size that the module's symbol table has if no change has been missed.
  size_t ExpectedSymbolCount = 0;
  uint32_t ListVerifiedAt;
};

} // namespace px
