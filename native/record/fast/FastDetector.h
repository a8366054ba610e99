// Finds changes without printing what has not changed, by reading LLVM's
// objects in memory. Only this folder depends on the layout of those objects.
//
// Before and after a step it checks the functions that the pass was given, the
// flags of the globals that they refer to, whatever else the pass is known to
// edit (see Surroundings.h), and whatever is new or has lost a value. Before
// and after a module pass it checks everything. An edit anywhere else is found
// later, as a stray: see Attribution.h.
#pragma once

#include "record/ChangeDetector.h"
#include "record/fast/IdentityReuse.h"
#include "record/fast/MachineFields.h"
#include "record/fast/StateTable.h"

namespace px {

/// The ChangeDetector that checks only where a step is likely to have edited.
/// Each check first queues the globals that may differ from the log, and then
/// finishCheck() logs them.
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
  /// What is checked before and after a step, besides the step's own functions.
  struct CheckedRegion {
    bool IsModule = false;
    llvm::SmallVector<GlobalState *> Globals;
    /// If this is not empty, only these blocks of the step's function are
    /// checked.
    llvm::SmallVector<BlockState *> Blocks;
  };

  struct ErasureHandle;

  CheckedRegion regionToCheck(const Step &S);
  void startCheck(uint32_t Clock, bool PassJustRan);
  void checkStep(const Step &S, const CheckedRegion &Region);
  void checkEverything(bool IsThorough);
  void verifyBeforeErasure();
  void check(GlobalState &State);
  void checkFlags(llvm::ArrayRef<GlobalState *> Referenced);
  void checkActiveStrays();
  void checkTypes();
  uint64_t preambleSummary() const;

  void finishCheck();
  void scanReferences(GlobalState &State);
  void identifyLocals(GlobalState &State);
  void markUsersStale(llvm::Value &Relabelled);
  void markStale(const llvm::Value &V);
  void markEverythingStale();
  void describe(GlobalState &State);
  void describePreamble();

  const Context C;
  Identities &Ids;
  Attribution Attributor;
  StateTable States;
  LinePrinter Printer;
  DefinitionTracker Definitions;
  DeltaBuilder Builder;
  IdentityReuse Reuse;
  MachineFields MachineHashes;
  MachineDeltaBuilder Machine;

  /// The region of each step that is running, the outermost first.
  std::vector<CheckedRegion> RunningRegions;
  std::vector<std::unique_ptr<ErasureHandle>> ErasureHandles;
  uint32_t CheckNumber = 0, EditsBeforeCheck = 0, StepsInModulePasses = 0;
  /// Whether to check even what was already verified at the current clock,
  /// because something other than a pass may have edited it since.
  bool MustRecheck = true;
  bool HasSeenStep = false, HasErased = false, IsPreambleDirty = false,
       IsEverythingStale = false;
  uint32_t ModuleVerifiedAt = 0, PreambleVerifiedAt = UINT32_MAX - 1;
  uint64_t LastPreambleSummary = 0;
  /// The operands of the named metadata when the preamble was last logged.
  std::vector<const llvm::MDNode *> NamedNodes;
  /// The function, if any, of which the current check has looked at only some
  /// blocks.
  GlobalState *PartlyChecked = nullptr;
};

} // namespace px
