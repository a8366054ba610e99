// Describes a step: one pass, run or skipped, on one unit of IR.
#pragma once

#include "Schema.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/ValueHandle.h"

namespace llvm {
class Loop;
}

namespace px {

struct Step {
  /// The pass's name in a pipeline, and its class. Both strings outlive the
  /// run.
  llvm::StringRef Name, ClassName;
  Scope Level = Scope::Module;
  /// The functions that the pass was given; none for a module. A handle turns
  /// null if the pass deletes its function.
  llvm::SmallVector<llvm::WeakVH, 1> Functions;
  /// The loop that a loop pass was given. Valid only as the step begins.
  const llvm::Loop *Loop = nullptr;
  /// How many steps began before this one.
  unsigned Ordinal = 0;
  bool IsFromPlugin = false;
  /// False for a pass that is given only functions that the run does not
  /// follow. Observers never see such a Step, and it has no ordinal.
  bool IsFollowed = true;
  /// Whether LLVM allows the pass to be skipped, and whether it was. In the
  /// back end these are known only when the step ends.
  bool IsOptional = false, IsSkipped = false;
  /// False if the pass is known not to run. In the back end a skipped pass
  /// still runs, and skipped instruction selection still selects, only less
  /// well.
  bool Runs = true;
  /// Whether the pass reported that it changed the IR, which may not be true.
  bool ClaimsChange = false;
};

} // namespace px
