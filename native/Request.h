// What Python asks of the engine, and how the engine refuses.
#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace px {

/// Mirrors passexplorer.engine.request.Request, which documents the fields.
struct Request {
  /// Python's bytes, which end in a null, and are too large to copy.
  std::string_view IR;
  std::string Name, Pipeline, AAPipeline, Triple, CPU, Features;
  std::vector<std::string> Flags, Plugins;
  std::map<std::string, bool> Switches;
  std::set<unsigned> Skip;
  bool VerifyEach = false, DebugLogging = false, IsMIR = false;
  int CodegenLevel = -1;
};

// LLVM is built without exceptions, so these are never thrown from a callback
// that LLVM calls.

/// The input does not parse or does not verify.
struct BadInput : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A pass, flag, plugin or target is wrong.
struct BadPipeline : std::runtime_error {
  using runtime_error::runtime_error;
};

} // namespace px
