// Collects the call stacks from which a pass made its edits, storing each
// distinct stack once.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace px {

/// Set while a Python pass runs. Returns that pass's frames, innermost first.
extern std::function<std::vector<std::string>()> PythonStack;

/// A numbered set of call stacks.
class CallStacks {
public:
  /// Construct this as the step begins. The frames that are on the stack at
  /// that point are left out of every stack.
  CallStacks();

  /// Captures the caller's stack, and returns its number. 0 is the empty stack.
  unsigned capture();
  /// Writes the JSON attributes "frames", each a file and an offset in it, and
  /// "stacks", each a list of indices into "frames" or of Python frames.
  void write(llvm::json::OStream &Out) const;

private:
  using Addresses = std::vector<uintptr_t>;

  Addresses OuterFrames;
  std::map<Addresses, unsigned> Numbers{{{}, 0}};
  std::map<std::vector<std::string>, unsigned> PythonNumbers;
};

} // namespace px
