#include "record/Log.h"
#include "record/Handover.h"

#include "llvm/Support/ErrorHandling.h"

#include <atomic>
#include <cerrno>
#include <cstring>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

using namespace llvm;

namespace px {

/// Writes both pieces to a file, or ends the process with a message.
static void writeAll(int FD, StringRef First, StringRef Second) {
  while (!First.empty() || !Second.empty()) {
    iovec Parts[] = {{const_cast<char *>(First.data()), First.size()},
                     {const_cast<char *>(Second.data()), Second.size()}};
    ssize_t Written = writev(FD, Parts, 2);
    // Not through LLVM's fatal errors, whose handler writes to the log.
    if (Written < 0) {
      std::perror("The recording cannot be written to the temporary folder");
      std::_Exit(1);
    }
    Second = Second.substr(Written - std::min<size_t>(Written, First.size()));
    First = First.substr(Written);
  }
}

Log::Log(int FD) : FD(FD) {
  bool IsNew = lseek(FD, 0, SEEK_END) == 0;
  if (IsNew)
    writeAll(FD, std::string(sizeof(Head), '\0'), "");
  Mapped = static_cast<Head *>(
      mmap(nullptr, sizeof(Head), PROT_READ | PROT_WRITE, MAP_SHARED, FD, 0));
  if (Mapped == MAP_FAILED)
    reportFatalUsageError("the temporary folder cannot map files to memory");
  if (IsNew)
    intern("");
}

void Log::transfer(Handover &State) { State.transfer(Strings); }

void Log::append(uint64_t Table, StringRef Bytes) {
  char *Buffer = Mapped->Buffers[Table];
  while (!Bytes.empty()) {
    uint64_t Size = Mapped->Sizes[Table], Used = Size % BufferBytes;
    StringRef Part = Bytes.take_front(BufferBytes - Used);
    std::memcpy(Buffer + Used, Part.data(), Part.size());
    if (Used + Part.size() == BufferBytes)
      writeAll(FD, bytesOf(ArrayRef(Table)), {Buffer, BufferBytes});
    // The size is raised last, so that it counts only bytes that can be read.
    std::atomic_signal_fence(std::memory_order_release);
    Mapped->Sizes[Table] = Size + Part.size();
    Bytes = Bytes.drop_front(Part.size());
  }
}

uint32_t Log::intern(StringRef Text) {
  auto [Entry, IsNew] = Strings.try_emplace(Text, Strings.size());
  if (IsNew) {
    addRows<StringByteRow>(Text);
    add(StringRow{count<StringByteRow>()});
  }
  return Entry->second;
}

uint32_t Log::internLasting(StringRef Text) {
  uint32_t &Number = ByAddress[Text.data()];
  if (!Number)
    Number = intern(Text);
  return Number;
}

void Log::addDocument(Document What, StringRef Text, uint32_t Version) {
  addRows<DocumentByteRow>(Text);
  add(DocumentRow{What, uint32_t(count<EndRow>()), Version,
                  count<DocumentByteRow>()});
}

} // namespace px
