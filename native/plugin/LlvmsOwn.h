// Finds the function of LLVM's that one of the plugin's stands in for.
#pragma once

#include <cstring>
#include <dlfcn.h>

namespace px {

/// Returns LLVM's own definition of a function of ours. A method is
/// called as a function whose first argument is its object.
template <typename Signature, typename Pointer>
Signature *llvmsOwn(Pointer Ours) {
  // A pointer to a method that is not virtual begins with its address.
  void *Address;
  std::memcpy(&Address, &Ours, sizeof Address);
  Dl_info Symbol;
  dladdr(Address, &Symbol);
  return reinterpret_cast<Signature *>(dlsym(RTLD_NEXT, Symbol.dli_sname));
}

} // namespace px
