// Runs passes that are written in Python. To LLVM's pass managers they are like
// any other pass.
#pragma once

#include "driver/Compilation.h"

#include <string_view>

namespace llvm {
class PassBuilder;
}

namespace px {

/// The calls into Python, which bindIR() fills in. They are implemented in
/// passexplorer/engine/python_jobs.py.
struct PythonCalls {
  /// Loads the passes from Request::PythonCode.
  std::function<void(std::string_view)> Load;
  /// Runs a pass, given its name with its parameters, and the handle of its
  /// function or -1 for the module. Returns why the pass failed, or "".
  std::function<std::string(const std::string &, int64_t)> Run;
  /// Returns the running pass's Python frames, innermost first.
  std::function<std::vector<std::string>()> Stack;
};
extern PythonCalls Python;

/// Lets Builder parse the names of the request's Python passes in a pipeline.
void registerPythonPasses(llvm::PassBuilder &Builder, const Request &R);
/// Loads the request's Python passes. Call it before a job adds its observers.
/// A pass sees the recording's numbers for unnamed values, so unless IsRecorded
/// is set this adds a recorder whose log nobody reads.
void preparePythonPasses(Compilation &Run, bool IsRecorded);
/// Ends the run with Cause::Python and this detail.
[[noreturn]] void failInPython(const std::string &Detail);

} // namespace px
