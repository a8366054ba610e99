// Works on text that LLVM has printed.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

namespace llvm {
class Module;
}

namespace px {

/// What Print writes to the stream that it is given. LLVM's printer is much
/// quicker on a stream that has a buffer.
template <typename Printer> std::string printed(Printer Print) {
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  Out.SetBufferSize(512);
  Print(Out);
  Out.flush();
  return Text;
}

/// Copies Text to Out. After each %, @, ! or # outside a string it calls
/// Rewrite(Sigil, Rest), which may take something off the front of Rest and
/// put something else on Out.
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

/// Takes a number off the front of Text, if there is one.
inline bool consumeNumber(llvm::StringRef &Text, uint32_t &Number) {
  size_t Length = 0;
  for (Number = 0; Length < Text.size() && unsigned(Text[Length] - '0') < 10;)
    Number = Number * 10 + (Text[Length++] - '0');
  Text = Text.drop_front(Length);
  return Length;
}

void appendNumber(std::string &Text, uint32_t Number);

/// A name as IR spells it after its sigil: quoted and escaped if need be.
std::string quotedName(llvm::StringRef Name);

/// A hash of Text without its comments and the numbers of unnamed values and
/// metadata. It is the same in any run that has come to the same IR.
uint32_t fingerprintOf(llvm::StringRef Text);

/// The module as opt -S prints it.
std::string print(const llvm::Module &M);

} // namespace px
