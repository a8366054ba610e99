// The file in which a run is written down as it goes, so that a crash loses
// only the step that crashed. passexplorer/engine/log.py reads it, and states
// each frame's fields. It never leaves the machine: numbers are in native form.
//
// Its buffer is the head of the file, mapped into memory. So what is written
// outlives a crash or a kill without a system call for each step.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"

namespace px {

enum class Frame : uint32_t {
  String,
  Begin,
  End,
  Analyses,
  Delta,
  File,
  Remark,
  Module,
  Start,
  Final,
  Done,
  Replaced,
};

template <typename T> llvm::StringRef bytesOf(llvm::ArrayRef<T> Items) {
  return {reinterpret_cast<const char *>(Items.data()),
          Items.size() * sizeof(T)};
}

class Log {
public:
  explicit Log(int FD);
  Log(const Log &) = delete;

  /// Appends one frame, made of the parts end to end.
  void write(Frame Kind, llvm::ArrayRef<llvm::StringRef> Parts);
  void writeRow(Frame Kind, llvm::ArrayRef<int64_t> Row) {
    write(Kind, bytesOf(Row));
  }

  /// The number by which frames refer to Text. The empty string is 0.
  uint32_t intern(llvm::StringRef Text);

private:
  struct Head {
    /// How many steps have ended; how many bytes of frames come before those in
    /// the buffer; how many are in it.
    volatile uint64_t Ended, Flushed, Buffered;
    char Buffer[(1 << 16) - 24];
  };

  void append(llvm::StringRef Bytes);

  int FD;
  Head *Mapped;
  llvm::StringMap<uint32_t> Strings;
};

} // namespace px
