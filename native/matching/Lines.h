// Scans over the lines of a long text. These are in C++ because Python takes
// several times as long to find two characters as memchr takes to go from line
// to line.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace px {

/// Returns whether any line ends with a space.
inline bool hasPaddedLine(llvm::StringRef Text) {
  for (size_t Newline = 0;
       (Newline = Text.find('\n', Newline + 1)) != Text.npos;)
    if (Text[Newline - 1] == ' ')
      return true;
  return false;
}

/// Returns the lines after the first that are neither empty nor indented by two
/// spaces, each preceded by its newline. In a function, those are the labels.
inline std::string unindentedLines(llvm::StringRef Text) {
  std::string Lines;
  for (size_t Newline = Text.find('\n'), End; Newline != Text.npos;
       Newline = End) {
    End = Text.find('\n', Newline + 1);
    llvm::StringRef Line = Text.slice(Newline, End);
    if (Line.size() > 1 && !Line.starts_with("\n  "))
      Lines += Line;
  }
  return Lines;
}

} // namespace px
