// Finds a job by the name that Python gives, for the binding and the plugin.
#pragma once

#include "driver/Compilation.h"

#include "llvm/Support/JSON.h"

namespace px {

struct JobEntry {
  llvm::StringLiteral Name;
  /// Registers the job's observers with a compilation. The arguments are those
  /// of the job's function after the compilation. Throws BadPipeline if they do
  /// not fit.
  void (*Start)(Compilation &, const llvm::json::Array &Arguments);
  /// Whether the job runs a ChangeRecorder of its own.
  bool RecordsChanges = false;
};

/// Returns the job with a name. Throws BadPipeline if there is none.
const JobEntry &findJob(llvm::StringRef Name);

} // namespace px
