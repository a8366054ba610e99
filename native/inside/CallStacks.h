// The stacks from which a pass made its edits, each kept once.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace px {

/// Set while a Python pass runs. It gives that one's frames, innermost first.
extern std::function<std::vector<std::string>()> PythonStack;

class CallStacks {
public:
  /// Construct it as the step begins. What is on the stack then is left out.
  CallStacks();

  /// The number of the caller's stack. 0 is an empty one.
  unsigned take();
  /// Adds "frames", each a file and an offset in it, and "stacks" of those or
  /// of Python's frames.
  void write(llvm::json::OStream &Out) const;

private:
  using Addresses = std::vector<uintptr_t>;

  Addresses Outside;
  std::map<Addresses, unsigned> Numbers{{{}, 0}};
  std::map<std::vector<std::string>, unsigned> InPython;
};

} // namespace px
