// Helpers for printing IR to strings, and for rewriting the text that LLVM has
// printed.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

namespace llvm {
class Module;
}

namespace px {

/// Calls Print with a stream, and returns what it wrote. The stream is
/// buffered, which makes LLVM's printer much quicker.
template <typename Printer> std::string printed(Printer Print) {
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  Out.SetBufferSize(512);
  Print(Out);
  Out.flush();
  return Text;
}

/// Copies Text to Out. After each %, @, ! or # outside a string it calls
/// Rewrite(Sigil, Rest), which may remove text from the front of Rest and
/// append a replacement to Out.
template <typename Rewriter>
void rewriteReferences(llvm::StringRef Text, std::string &Out,
                       Rewriter Rewrite) {
  while (true) {
    size_t At = Text.find_if([](char C) {
      return C == '"' || C == '%' || C == '@' || C == '!' || C == '#';
    });
    if (At == llvm::StringRef::npos) {
      Out += Text;
      return;
    }
    char Sigil = Text[At];
    // A quote inside a string is escaped, so the next one ends it.
    if (Sigil == '"')
      At = std::min(Text.find('"', At + 1), Text.size() - 1);
    Out += Text.take_front(At + 1);
    Text = Text.drop_front(At + 1);
    if (Sigil != '"')
      Rewrite(Sigil, Text);
  }
}

/// Moves a decimal number from the front of Text into Number. Returns whether
/// there was one.
inline bool consumeNumber(llvm::StringRef &Text, uint32_t &Number) {
  size_t Length = 0;
  for (Number = 0; Length < Text.size() && unsigned(Text[Length] - '0') < 10;)
    Number = Number * 10 + (Text[Length++] - '0');
  Text = Text.drop_front(Length);
  return Length;
}

void appendNumber(std::string &Text, uint32_t Number);

/// Returns a name as IR spells it after its sigil: quoted and escaped if
/// necessary.
std::string quotedName(llvm::StringRef Name);

/// Hashes Text without its trailing comment and without the numbers of unnamed
/// values and metadata. The result is the same in any run that reaches the same
/// IR.
uint32_t fingerprintOf(llvm::StringRef Text);

/// Returns the module as `opt -S` prints it.
std::string print(const llvm::Module &M);

} // namespace px
