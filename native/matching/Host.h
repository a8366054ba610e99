// What the reader of a log, in Python, is asked while a dump is taken in.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace px {

/// Each call may throw.
class Host {
public:
  /// The number of a string in the trace.
  virtual uint32_t string(llvm::StringRef Text) = 0;
  /// The same, for the name in an operand such as %"a name".
  virtual uint32_t name(llvm::StringRef Operand) = 0;
  /// The id of the global that an operand such as @f names.
  virtual uint32_t callee(llvm::StringRef Operand) = 0;
  /// A local name as an operand.
  virtual std::string operand(llvm::StringRef Name) = 0;
  virtual std::string machineOpcode(llvm::StringRef Instruction) = 0;
  /// Lets long work be cancelled.
  virtual void tick() = 0;

protected:
  ~Host() = default;
};

} // namespace px
