// One pass, run or skipped, on one unit of IR.
#pragma once

#include "Schema.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/ValueHandle.h"

namespace llvm {
class Loop;
}

namespace px {

struct Step {
  /// Both outlive the run. The name is the one that a pipeline uses.
  llvm::StringRef Name, ClassName;
  Scope Level = Scope::Module;
  /// The functions that the pass was given; none for a module. A handle turns
  /// null if the pass deletes its function.
  llvm::SmallVector<llvm::WeakVH, 1> Functions;
  /// Valid only as the step begins.
  const llvm::Loop *Loop = nullptr;
  /// How many steps began before this one.
  unsigned Ordinal = 0;
  bool IsFromPlugin = false;
  /// Whether LLVM lets it be skipped, and whether it was. In the back end these
  /// are known only when the step ends.
  bool IsOptional = false, IsSkipped = false;
  /// False if it is known not to run. In the back end a skipped pass still
  /// runs, and instruction selection then still selects, only less well.
  bool Runs = true;
  /// What the pass says of itself as it ends, which may not be true.
  bool ClaimsChange = false;
};

} // namespace px
