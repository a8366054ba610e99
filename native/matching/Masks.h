// A dump's text as a mask and tokens, so that two dumps can be compared
// without their numbers.
//
// A token is a number that LLVM's printer chose, with its sigil: %5, !12 or
// #0. A mask is the text with a Hole in each token's place. In a dump that has
// just been read the tokens are the printed ones. In what is kept they are
// lasting ones, which stay the same from dump to dump.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/UniqueVector.h"

#include <string>
#include <vector>

namespace px {

inline constexpr char Hole = '\0';

enum class Sigil : uint8_t {
  Value,
  Node,
  Group,
  /// In a function's first line, #0 and a group's number stand for the group's
  /// attributes in quotes. The comment above the line lists the others.
  QuotedGroup,
  /// A group's attributes, spelled out. The number is an id in a `Words`.
  Words,
};

enum class Token : uint64_t {};

constexpr Token tokenOf(Sigil S, uint64_t Number) {
  return Token(Number << 8 | uint8_t(S));
}
constexpr Sigil sigilOf(Token T) { return Sigil(uint8_t(T)); }
constexpr uint64_t numberOf(Token T) { return uint64_t(T) >> 8; }
constexpr bool isValue(Token T) { return sigilOf(T) == Sigil::Value; }

/// Is spelled as nothing at all.
inline constexpr Token NoWords = tokenOf(Sigil::Words, 0);

using Words = llvm::UniqueVector<std::string>;
/// The lasting token for each printed one.
using TokenMap = llvm::DenseMap<Token, Token>;

/// In machine code only metadata is numbered anew.
enum class Language { IR, Machine };

struct Masked {
  Masked() = default;
  Masked(llvm::StringRef Text, Language L) { append(Text, L); }
  void append(llvm::StringRef Text, Language L);

  std::string Mask;
  std::vector<Token> Tokens;
};

std::string filled(llvm::StringRef Mask, llvm::ArrayRef<Token> Tokens,
                   const Words &Spelled);

/// Of a value, a node or a group.
std::string spellingOf(Token T);

/// What an operand such as %5 or %name has become.
std::string lastingName(llvm::StringRef Operand, const TokenMap &Tokens);

llvm::SmallVector<Token> valuesIn(llvm::ArrayRef<Token> Tokens);

} // namespace px
