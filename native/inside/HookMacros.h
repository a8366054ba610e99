// The macro that defines a hook: a function to which the linker's --wrap sends
// LLVM's calls of one of its own. Each hook has a row in one of this folder's
// files whose names end in "hooks.txt". Define hooks only #if PX_HOOKS.
#pragma once

#include "HookSymbols.h"

// Declares LLVM's function as real<Name>, and begins the definition of the hook
// that replaces it.
#define PX_HOOK(Result, Name, ...)                                             \
  Result real##Name(__VA_ARGS__) asm("__real_" PX_SYMBOL_##Name);              \
  [[gnu::visibility("hidden")]] Result hook##Name(__VA_ARGS__) asm(            \
      "__wrap_" PX_SYMBOL_##Name);                                             \
  Result hook##Name(__VA_ARGS__)
