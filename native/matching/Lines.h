// Looks at each line of a long text. Python takes several times as long to
// find two characters as memchr does to go from line to line.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace px {

/// Whether a space stands before a newline.
inline bool hasPaddedLine(llvm::StringRef Text) {
  for (size_t At = 0; (At = Text.find('\n', At + 1)) != Text.npos;)
    if (Text[At - 1] == ' ')
      return true;
  return false;
}

/// Those below the first that are neither empty nor start with two spaces,
/// each after its newline. In a function, that leaves the labels.
inline std::string unindentedLines(llvm::StringRef Text) {
  std::string Found;
  for (size_t At = Text.find('\n'), End; At != Text.npos; At = End) {
    End = Text.find('\n', At + 1);
    llvm::StringRef Line = Text.slice(At, End);
    if (Line.size() > 1 && !Line.starts_with("\n  "))
      Found += Line;
  }
  return Found;
}

} // namespace px
