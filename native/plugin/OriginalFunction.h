// Finds the original of an LLVM function that the plugin has replaced.
#pragma once

#include <cstring>
#include <dlfcn.h>

namespace px {

/// Returns LLVM's definition of the symbol that our function Ours has replaced.
/// A method is called as a function whose first argument is its object.
template <typename Signature, typename Pointer>
Signature *originalFunction(Pointer Ours) {
  // A pointer to a method that is not virtual begins with its address.
  void *Address;
  std::memcpy(&Address, &Ours, sizeof Address);
  Dl_info Symbol;
  dladdr(Address, &Symbol);
  return reinterpret_cast<Signature *>(dlsym(RTLD_NEXT, Symbol.dli_sname));
}

} // namespace px
