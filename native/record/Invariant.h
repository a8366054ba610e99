// PX_ASSERT is an assertion that is checked in every build. assert() cannot be
// used, because NDEBUG must be as it was for LLVM's libraries, and a wrong
// recording is worse than none.
#pragma once

#include "llvm/ADT/Twine.h"
#include "llvm/Support/ErrorHandling.h"

#define PX_ASSERT(Condition, Invariant)                                        \
  (LLVM_LIKELY(Condition)                                                      \
       ? void()                                                                \
       : llvm::reportFatalInternalError(                                       \
             "a bug in passexplorer: expected that " Invariant))
