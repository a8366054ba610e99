// The services that the matching code needs from the log's reader, which is
// written in Python.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace px {

/// Callbacks to the Python reader. Any of them may throw.
class ReaderHost {
public:
  /// Interns a string in the trace, and returns its number.
  virtual uint32_t string(llvm::StringRef Text) = 0;
  /// Interns the name within an operand such as %"a name", and returns its
  /// number.
  virtual uint32_t name(llvm::StringRef Operand) = 0;
  /// Returns the id of the global that an operand such as @f names.
  virtual uint32_t callee(llvm::StringRef Operand) = 0;
  /// Returns a local name spelled as an operand.
  virtual std::string operand(llvm::StringRef Name) = 0;
  /// Returns the opcode of a printed machine instruction.
  virtual std::string machineOpcode(llvm::StringRef Instruction) = 0;
  /// Called during long work. Throws if the user has cancelled it.
  virtual void tick() = 0;

protected:
  ~ReaderHost() = default;
};

} // namespace px
