// The file in which a run is written down as it goes, so that a crash loses
// only the step that crashed. passexplorer/engine/log.py reads it, and states
// each frame's fields. It never leaves the machine: numbers are in native form.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/raw_ostream.h"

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

  /// Appends one frame, made of the parts end to end.
  void write(Frame Kind, llvm::ArrayRef<llvm::StringRef> Parts);
  void writeRow(Frame Kind, llvm::ArrayRef<int64_t> Row) {
    write(Kind, bytesOf(Row));
  }

  /// The number by which frames refer to Text. The empty string is 0.
  uint32_t intern(llvm::StringRef Text);

  void flush() { Out.flush(); }

private:
  llvm::raw_fd_ostream Out;
  llvm::StringMap<uint32_t> Strings;
};

} // namespace px
