// Finds what each step changed by looking at the IR, since passes change it
// while claiming to preserve everything, and offers that to a ModuleWriter.
//
// Protocol: checkModule() comes first and last. Between those, each step has a
// beforeStep(), and each that ran has an afterStep(). checkModule() also comes
// before and after any passes that are not steps. Each call ends with a
// commit, and what it found is attributed to whatever ran since the call
// before.
//
// The clock counts how often a pass has started, or resumed after a nested one.
// A detector that does not look everywhere each time may find an edit that
// several passes could have made. It then logs a StrayRow, and the run is
// repeated with that row in its request, to have the place checked at each
// tick.
#pragma once

#include "record/DeadFunctions.h"
#include "record/ModuleWriter.h"
#include "record/Step.h"

namespace llvm {
class MachineModuleInfo;
}

namespace px {

class ChangeDetector {
public:
  /// All of these outlive the detector.
  struct Context {
    llvm::Module &M;
    /// Null outside the back end.
    llvm::MachineModuleInfo *MMI;
    ModuleWriter &Writer;
    DeadFunctions &Dead;
    const Request &R;
  };

  /// Returns the fast detector, unless the request asks for the reference
  /// detector or the fast one was left out of the build.
  static std::unique_ptr<ChangeDetector> create(const Context &C);
  static bool hasFastDetector();
  virtual ~ChangeDetector() = default;

  virtual void checkModule(uint32_t Clock) = 0;
  virtual void beforeStep(const Step &S, uint32_t Clock) = 0;
  virtual void afterStep(const Step &S, uint32_t Clock) = 0;
  /// Logs what the running step has done so far, which the caller knows to be
  /// within these blocks of its one function. It is followed by no
  /// beforeStep().
  virtual void duringStep(const Step &S,
                          llvm::ArrayRef<const llvm::BasicBlock *>,
                          uint32_t Clock) {
    afterStep(S, Clock);
    beforeStep(S, Clock);
  }
};

} // namespace px
