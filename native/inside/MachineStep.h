// What the jobs that watch one step of the back end share. They find the step,
// let an observer watch it, and log the machine code on both sides of it.
// Python holds that against the recording: see
// probes/inside/machine_repeats.py.
#pragma once

#include "driver/Compilation.h"
#include "inside/MachineHooks.h"

#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Support/JSON.h"

namespace px {

/// Says which step of the back end to watch.
struct WantedStep {
  /// The step is a run of the pass on the function, or on anything if that is
  /// empty. Earlier is the number of such runs before it in the back end.
  std::string Pass, Function;
  int64_t Earlier = 0;
  /// Whether to empty the other functions as the back end begins, to save time.
  bool EmptiesOthers = false;
  /// Whether the request has -start-before, to begin at instruction selection.
  bool StartsAtSelection = false;
};

bool fromJSON(const llvm::json::Value &Value, WantedStep &Wanted,
              llvm::json::Path Where);

/// Numbers and prints the machine instructions of a module.
class MachineCode : MachineListener {
public:
  explicit MachineCode(Compilation &Run);

  /// Returns the machine functions that a step is given.
  std::vector<llvm::MachineFunction *> functionsOf(const Step &S) const;
  /// Returns a number above 0 that MI keeps until it is deleted, and that no
  /// other instruction ever has.
  unsigned numberOf(const llvm::MachineInstr &MI);
  /// Returns the index that MI had when its function was last listed, among the
  /// instructions that are not for debuggers; or -1.
  int positionOf(const llvm::MachineInstr &MI);
  /// Returns MI's text as a recording has it, but without its location.
  std::string textOf(const llvm::MachineInstr &MI);
  /// Returns, for each function of a step, its name and its blocks. A block is
  /// its name, its successors, and its instructions' numbers and texts.
  llvm::json::Array list(const Step &S);

private:
  void deleting(llvm::MachineInstr &MI) override { Numbers.erase(&MI); }
  llvm::json::Array listBlock(const llvm::MachineBasicBlock &Block,
                              int &Position);

  Compilation &Run;
  llvm::DenseMap<const llvm::MachineInstr *, unsigned> Numbers;
  unsigned LastNumber = 0;
  llvm::DenseMap<unsigned, int> Positions;
  std::optional<llvm::ModuleSlotTracker> Slots;
};

/// Watches one step, and says what it saw.
struct MachineStepObserver {
  virtual ~MachineStepObserver() = default;

  /// Set before any method is called.
  MachineCode *Code = nullptr;

  /// Called around the step.
  virtual void begin(const Step &) {}
  virtual void end(const Step &) {}
  /// Called around each earlier step of the back end that is on the same
  /// function, or on the module.
  virtual void beginEarlier(const Step &) {}
  virtual void endEarlier(const Step &) {}
  /// Adds attributes to the job's answer. The code has been listed by now.
  virtual void write(llvm::json::OStream &Answer) = 0;
};

/// Sets up Run to have Observer watch a step, to log the answer, and to end.
/// The answer's "before" and "after" are as MachineCode::list() returns them.
void watchMachineStep(Compilation &Run, int FD, const WantedStep &Wanted,
                      MachineStepObserver &Observer);

} // namespace px
