// Has a ChangeDetector look at the module around each step, and logs what each
// step was given and what it left.
#pragma once

#include "observe/StepTracker.h"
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
  void beginStep(const Step &S);
  void endStep(const Step &S);
  const ModuleWriter::Global *logged(const llvm::Value *F) const;
  uint32_t nameOf(const llvm::Value &F);
  Size sizeOf(const Step &S) const;

  Log &Out;
  const Request &R;
  Identities Ids;
  ModuleWriter Writer;
  DeadFunctions Dead;
  llvm::Module *Current = nullptr;
  std::unique_ptr<ChangeDetector> Detector;
  /// See ChangeDetector.h.
  uint32_t Clock = 0;
  /// For each running step, the writer's count of edits when it began.
  std::vector<uint32_t> Running;
};

} // namespace px
