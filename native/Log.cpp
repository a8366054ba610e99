#include "Log.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"

#include <atomic>
#include <sys/mman.h>

using namespace llvm;

namespace px {

Log::Log(int FD) : FD(FD) {
  raw_fd_ostream(FD, /*shouldClose=*/false).write_zeros(sizeof(Head));
  Mapped = static_cast<Head *>(
      mmap(nullptr, sizeof(Head), PROT_READ | PROT_WRITE, MAP_SHARED, FD, 0));
  if (Mapped == MAP_FAILED)
    reportFatalUsageError("the temporary folder cannot map files to memory");
  intern("");
}

void Log::append(StringRef Bytes) {
  while (true) {
    size_t Used = Mapped->Buffered;
    StringRef Part = Bytes.take_front(sizeof Mapped->Buffer - Used);
    copy(Part, Mapped->Buffer + Used);
    std::atomic_signal_fence(std::memory_order_release);
    Mapped->Buffered = Used + Part.size();
    Bytes = Bytes.drop_front(Part.size());
    if (Bytes.empty())
      return;
    raw_fd_ostream(FD, /*shouldClose=*/false, /*unbuffered=*/true)
        .write(Mapped->Buffer, sizeof Mapped->Buffer);
    Mapped->Buffered = 0;
    Mapped->Flushed = Mapped->Flushed + sizeof Mapped->Buffer;
  }
}

void Log::write(Frame Kind, ArrayRef<StringRef> Parts) {
  uint64_t Top[] = {static_cast<uint64_t>(Kind), 0};
  for (StringRef Part : Parts)
    Top[1] += Part.size();
  append(bytesOf<uint64_t>(Top));
  for (StringRef Part : Parts)
    append(Part);
  if (Kind == Frame::End)
    Mapped->Ended = Mapped->Ended + 1;
}

uint32_t Log::intern(StringRef Text) {
  auto [Entry, IsNew] = Strings.try_emplace(Text, Strings.size());
  if (IsNew)
    write(Frame::String, Text);
  return Entry->second;
}

} // namespace px
