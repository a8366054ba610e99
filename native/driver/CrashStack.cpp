#include "driver/CrashStack.h"

#include <climits>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <dlfcn.h>
#include <string_view>
#include <unistd.h>
#include <unwind.h>

using namespace std::literals;

namespace px {
namespace {

// The heap may be damaged, so nothing here allocates.

/// Frames beyond this many are counted, but not written.
constexpr uintptr_t MaxFrames = 256;

void put(std::string_view Text) {
  [[maybe_unused]] ssize_t Written =
      write(STDERR_FILENO, Text.data(), Text.size());
}

void putHex(uintptr_t Number) {
  char Digits[2 * sizeof Number];
  for (size_t Index = sizeof Digits; Index--; Number /= 16)
    Digits[Index] = "0123456789abcdef"[Number % 16];
  put({Digits, sizeof Digits});
}

/// Writes one frame as its offset and its file.
void putFrame(uintptr_t Address) {
  Dl_info File{};
  bool IsInFile = dladdr(reinterpret_cast<void *>(Address), &File);
  putHex(Address - reinterpret_cast<uintptr_t>(File.dli_fbase));
  put(" ");
  // Resolve links: the plugin is loaded through one that is deleted with the
  // job.
  static char Path[PATH_MAX];
  if (IsInFile && File.dli_fname)
    put(realpath(File.dli_fname, Path) ? Path : File.dli_fname);
  put("\n");
}

_Unwind_Reason_Code visitFrame(_Unwind_Context *Frame, void *Data) {
  uintptr_t &Count = *static_cast<uintptr_t *>(Data);
  int WasInterrupted = 0;
  uintptr_t Address = _Unwind_GetIPInfo(Frame, &WasInterrupted);
  // The handler's own frames come before the one that the signal interrupted.
  if (!WasInterrupted && (!Count || !Address))
    return _URC_NO_REASON;
  // A return address may be just past the end of the function that called.
  if (Count++ < MaxFrames)
    putFrame(WasInterrupted ? Address : Address - 1);
  return _URC_NO_REASON;
}

void onCrash(int Signal) {
  put("\0stack\n"sv);
  uintptr_t Count = 0;
  _Unwind_Backtrace(visitFrame, &Count);
  put("end ");
  putHex(Count);
  put("\n");
  raise(Signal);
}

} // namespace

void writeStackOnCrash() {
  // After an overflow, the thread's own stack has no room for the handler.
  static char HandlerStack[1 << 17];
  stack_t Stack{};
  Stack.ss_sp = HandlerStack;
  Stack.ss_size = sizeof HandlerStack;
  sigaltstack(&Stack, nullptr);

  struct sigaction Action{};
  Action.sa_handler = onCrash;
  Action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (int Signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    sigaction(Signal, &Action, nullptr);
}

} // namespace px
