// Has a ChangeDetector look at the module around each step, and logs what each
// step was given and what it left.
#pragma once

#include "observe/StepTracker.h"
#include "record/CarriedIdentities.h"
#include "record/ChangeDetector.h"

namespace px {

class ChangeRecorder {
public:
  ChangeRecorder(StepTracker &Steps, Log &Out, const Request &R);
  ChangeRecorder(const ChangeRecorder &) = delete;

  uint32_t version() const { return Writer.version(); }
  const Identities &identities() const { return Ids; }

private:
  struct Size {
    uint32_t Instructions = 0, Blocks = 0;
  };

  void beginStage(llvm::Module &M, llvm::MachineModuleInfo *MMI);
  void transfer(Handover &State);
  void applyCarried(llvm::Module &M);
  void beginStep(const Step &S);
  void endStep(const Step &S);
  /// Returns the log's state of a function, or null if the log lacks it.
  const ModuleWriter::Global *findLogged(const llvm::Value *F) const;
  uint32_t internNameOf(const llvm::Value &F);
  /// Returns the logged size of a step's functions, or else of the module.
  Size sizeOf(const Step &S) const;

  Log &Out;
  const Request &R;
  Identities Ids;
  ModuleWriter Writer;
  DeadFunctions Dead;
  llvm::Module *Current = nullptr;
  /// From leaving a module until the next stage begins: what that module had.
  std::optional<CarriedIdentities> Carried;
  std::unique_ptr<ChangeDetector> Detector;
  /// How often a pass has started or resumed. See ChangeDetector.h.
  uint32_t Clock = 0;
  /// For each running step, the writer's count of edits when it began.
  std::vector<uint32_t> Running;
};

} // namespace px
