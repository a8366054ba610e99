// Finds changes without printing what has not changed, by reading LLVM's
// objects in memory. This folder is all that depends on their layout.
//
// Around a step it checks the step's own functions, the flags of the globals
// that they refer to, their surroundings, and whatever lost a value or is new.
// Around a module pass it checks everything. An edit anywhere else is found
// later, as a stray: see Attribution.h.
#pragma once

#include "record/ChangeDetector.h"
#include "record/fast/IdentityReuse.h"
#include "record/fast/MachineFields.h"
#include "record/fast/StateTable.h"

namespace px {

class FastDetector final : public ChangeDetector {
public:
  explicit FastDetector(const Context &C);
  ~FastDetector() override;

  void checkModule(uint32_t Clock) override;
  void beforeStep(const Step &S, uint32_t Clock) override;
  void afterStep(const Step &S, uint32_t Clock) override;
  void duringStep(const Step &S,
                  llvm::ArrayRef<const llvm::BasicBlock *> Blocks,
                  uint32_t Clock) override;

private:
  /// What is checked on both sides of a step, besides its own functions.
  struct Surroundings {
    bool IsModule = false;
    llvm::SmallVector<GlobalState *> Globals;
    /// If there are any, they stand for all the blocks of the step's function.
    llvm::SmallVector<BlockState *> Blocks;
  };

  struct ErasureHandle;

  Surroundings surroundingsOf(const Step &S);
  void startCheck(uint32_t Clock, bool HasJustRun);
  void checkStep(const Step &S, const Surroundings &Around);
  /// Unless IsThorough, this leaves out what only a plugin would edit.
  void checkEverything(bool IsThorough);
  void verifyBeforeErasure();
  void check(GlobalState &State);
  void checkFlags(llvm::ArrayRef<GlobalState *> Referenced);
  void checkSuspects();
  void checkTypes();
  uint64_t preambleOutline() const;

  void finishCheck();
  void scanReferences(GlobalState &State);
  void identifyLocals(GlobalState &State);
  void markUsers(llvm::Value &Relabelled);
  void markStale(const llvm::Value &V);
  void markEverythingStale();
  void describe(GlobalState &State);
  void describePreamble();

  const Context C;
  Identities &Ids;
  Attribution Blame;
  StateTable States;
  LinePrinter Printer;
  DefinitionTracker Definitions;
  DeltaBuilder Builder;
  IdentityReuse Reuse;
  MachineFields MachineHashes;
  MachineDeltaBuilder Machine;

  /// For each step that is running.
  std::vector<Surroundings> Running;
  std::vector<std::unique_ptr<ErasureHandle>> Erasures;
  uint32_t CheckNumber = 0, EditsBeforeCheck = 0, StepsInModulePasses = 0;
  /// Whether what was verified at this reading of the clock is checked again,
  /// since something other than a pass has been at work.
  bool MustRecheck = true;
  bool HasSeenStep = false, HasErased = false, IsPreambleDirty = false,
       IsEverythingStale = false;
  uint32_t ModuleVerifiedAt = 0, PreambleVerifiedAt = UINT32_MAX - 1;
  uint64_t PreambleOutline = 0;
  std::vector<const llvm::MDNode *> NamedNodes;
  /// The function of which only some blocks have been checked, in this check.
  GlobalState *PartlyChecked = nullptr;
};

} // namespace px
