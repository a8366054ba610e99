// REPLACE defines a function that stands in for one of the C library's.
#pragma once

#include <dlfcn.h>

// Under a name of its own, since the headers declare these functions in other
// ways from one version of the library to the next. Inside, Next is the
// library's. A mode that the caller left out is read from its register, and is
// then not used.
#define REPLACE(Type, Name, Parameters, ...)                                   \
  Type replace_##Name Parameters __asm__(#Name)                                \
      __attribute__((visibility("default")));                                  \
  Type replace_##Name Parameters {                                             \
    static Type(*Next) Parameters;                                             \
    if (!Next)                                                                 \
      Next = reinterpret_cast<decltype(Next)>(dlsym(RTLD_NEXT, #Name));        \
    __VA_ARGS__                                                                \
  }
#define REPLACE_BOTH_SIZES(Type, Name, ...)                                    \
  REPLACE(Type, Name, __VA_ARGS__) REPLACE(Type, Name##64, __VA_ARGS__)
