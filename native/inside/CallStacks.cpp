#include "inside/CallStacks.h"

#include <dlfcn.h>
#include <unwind.h>

using namespace llvm;

namespace px {

/// Returns an address within each active call, innermost first.
static std::vector<uintptr_t> currentStack() {
  std::vector<uintptr_t> Stack;
  _Unwind_Backtrace(
      [](_Unwind_Context *Frame, void *Collected) {
        // Subtract 1: a return address may be just past the end of the caller.
        static_cast<decltype(Stack) *>(Collected)->push_back(
            _Unwind_GetIP(Frame) - 1);
        return _URC_NO_REASON;
      },
      &Stack);
  return Stack;
}

std::function<std::vector<std::string>()> PythonStack;

CallStacks::CallStacks() : OuterFrames(currentStack()) {}

unsigned CallStacks::capture() {
  unsigned Next = Numbers.size() + PythonNumbers.size();
  if (PythonStack)
    return PythonNumbers.try_emplace(PythonStack(), Next).first->second;
  Addresses Stack = currentStack();
  auto FirstDifference = std::mismatch(
      Stack.rbegin(), Stack.rend(), OuterFrames.rbegin(), OuterFrames.rend());
  Stack.erase(FirstDifference.first.base(), Stack.end());
  return Numbers.try_emplace(std::move(Stack), Next).first->second;
}

void CallStacks::write(json::OStream &Out) const {
  MapVector<uintptr_t, unsigned> Frames;
  std::vector<json::Array> Stacks(Numbers.size() + PythonNumbers.size());
  for (auto &[Stack, Number] : PythonNumbers)
    Stacks[Number] = json::Array(Stack);
  for (auto &[Stack, Number] : Numbers)
    for (uintptr_t Address : Stack)
      Stacks[Number].push_back(
          Frames.try_emplace(Address, Frames.size()).first->second);
  Out.attributeArray("stacks", [&] {
    for (json::Array &Stack : Stacks)
      Out.value(std::move(Stack));
  });
  // dladdr() is slow, because it also looks for the nearest symbol, so it is
  // called only once for each page of code.
  constexpr unsigned PageBits = 12;
  DenseMap<uintptr_t, Dl_info> Files;
  Out.attributeArray("frames", [&] {
    for (auto [Address, Number] : Frames) {
      auto [Entry, IsNew] = Files.try_emplace(Address >> PageBits);
      Dl_info &File = Entry->second;
      if (IsNew)
        dladdr(reinterpret_cast<void *>(Address), &File);
      StringRef Path = File.dli_fname ? File.dli_fname : "";
      Out.value({json::isUTF8(Path) ? Path.str() : "",
                 Address - reinterpret_cast<uintptr_t>(File.dli_fbase)});
    }
  });
}

} // namespace px
