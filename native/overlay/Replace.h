// Macros that define replacements for functions of the C library.
#pragma once

#include <dlfcn.h>

// Defines a replacement for the function Name. In its body, Next is the
// original. The C++ name differs from the symbol, because versions of the
// library declare these functions differently. An optional mode argument that
// the caller left out is read from its register anyway, and then not used.
#define REPLACE(Type, Name, Parameters, ...)                                   \
  Type replace_##Name Parameters __asm__(#Name)                                \
      __attribute__((visibility("default")));                                  \
  Type replace_##Name Parameters {                                             \
    static Type(*Next) Parameters;                                             \
    if (!Next)                                                                 \
      Next = reinterpret_cast<decltype(Next)>(dlsym(RTLD_NEXT, #Name));        \
    __VA_ARGS__                                                                \
  }
// Replaces both Name and its large-file variant, Name64.
#define REPLACE_BOTH_SIZES(Type, Name, ...)                                    \
  REPLACE(Type, Name, __VA_ARGS__) REPLACE(Type, Name##64, __VA_ARGS__)
