// A way to the few private members of LLVM's classes that the engine needs.
//
// Access is not checked in an explicit instantiation, which is the language's
// one way to such a member. One that LLVM renames is a compile error.
#pragma once

/// Defines Name(Object), a reference to that member of the object.
#define PX_REACH(Name, Class, Member, Type)                                    \
  Type &Name(Class &Object);                                                   \
  template <auto Pointer> struct Name##Reach {                                 \
    friend Type &Name(Class &Object) { return Object.*Pointer; }               \
  };                                                                           \
  template struct Name##Reach<&Class::Member>
