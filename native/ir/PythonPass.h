// A pass that is written in Python. To the pass managers it is like any other.
#pragma once

#include "driver/Compilation.h"

#include <string_view>

namespace llvm {
class PassBuilder;
}

namespace px {

/// Set by the binding. See passexplorer/engine/python_jobs.py.
struct PythonCalls {
  /// Given Request::PythonCode.
  std::function<void(std::string_view)> Load;
  /// Given a pass's name with its parameters, and the handle of its function or
  /// else -1. It returns "", or why the pass failed.
  std::function<std::string(const std::string &, int64_t)> Run;
  std::function<std::vector<std::string>()> Stack;
};
extern PythonCalls Python;

void registerPythonPasses(llvm::PassBuilder &Builder, const Request &R);
/// Call it before a job adds its observers. A pass sees the recording's numbers
/// for unnamed values, so a job that does not record gets a recorder too.
void preparePythonPasses(Compilation &Run, bool IsRecorded);
/// Ends the run, with a detail as Cause::Python has it.
[[noreturn]] void failInPython(const std::string &Detail);

} // namespace px
