// The file in which a run is written down as it goes, so that a crash loses
// only the step that crashed. passexplorer/store/schema.py defines its tables,
// and passexplorer/engine/log.py reads it. It never leaves the machine, so
// numbers are in native form.
//
// The head of the file is mapped into memory, and holds each table's size and
// the buffer for its last bytes. So what is written outlives a crash or a kill
// without a system call for each step. A full buffer is appended to the file,
// after the number of its table.
//
// Rows are written after what they refer to, so the log is always consistent.
#pragma once

#include "Schema.h"
#include "record/Hash.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

namespace px {

class Handover;

class Log {
public:
  /// If an earlier process has begun the log, call transfer() next.
  explicit Log(int FD);
  Log(const Log &) = delete;

  template <typename Row> void add(const Row &R) {
    append(Row::Table, bytesOf(llvm::ArrayRef(R)));
  }
  /// Appends rows that are laid out already.
  template <typename Row> void addRows(llvm::StringRef Bytes) {
    append(Row::Table, Bytes);
  }
  /// Returns how many rows a table has.
  template <typename Row> uint64_t count() const {
    return Mapped->Sizes[Row::Table] / sizeof(Row);
  }

  /// Returns the number by which rows refer to Text, and logs Text if it is
  /// new. The empty string is 0.
  uint32_t intern(llvm::StringRef Text);
  /// Interns text that stays at its address, which is quicker to look up.
  uint32_t internLasting(llvm::StringRef Text);
  /// Logs a whole text, such as a module or a file.
  void addDocument(Document What, llvm::StringRef Text, uint32_t Version = 0);
  /// Saves or restores what the file does not hold. See Handover.h.
  void transfer(Handover &State);

private:
  struct Head {
    volatile uint64_t Sizes[TableCount];
    char Buffers[TableCount][BufferBytes];
  };

  void append(uint64_t Table, llvm::StringRef Bytes);

  int FD;
  Head *Mapped;
  llvm::StringMap<uint32_t> Strings;
  llvm::DenseMap<const char *, uint32_t> ByAddress;
};

} // namespace px
