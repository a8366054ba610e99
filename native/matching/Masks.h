// Splits printed IR into a mask and tokens, so that two dumps can be compared
// although LLVM has renumbered them.
//
// A token is a number that LLVM's printer chose, with its sigil: %5, !12 or #0.
// A mask is the text with a Hole in place of each token. A dump that has just
// been read has "printed" tokens. Text that is kept has "lasting" tokens, which
// stay the same from dump to dump.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/UniqueVector.h"

#include <string>
#include <vector>

namespace px {

inline constexpr char Hole = '\0';

/// The kind of a token: an unnamed value, a metadata node or an attribute
/// group.
enum class Sigil : uint8_t {
  Value,
  Node,
  Group,
  /// In a function's first line, `#0` followed by a group's number stands for
  /// only the quoted attributes of that group. The comment above the line lists
  /// the others.
  QuotedGroup,
  /// A group's attributes, written out. The number is an id in an
  /// AttributeTexts.
  Attributes,
};

/// A Sigil in the low byte, and a number above it.
enum class Token : uint64_t {};

constexpr Token tokenOf(Sigil S, uint64_t Number) {
  return Token(Number << 8 | uint8_t(S));
}
constexpr Sigil sigilOf(Token T) { return Sigil(uint8_t(T)); }
constexpr uint64_t numberOf(Token T) { return uint64_t(T) >> 8; }
constexpr bool isValue(Token T) { return sigilOf(T) == Sigil::Value; }

/// An empty attribute group, which is printed as nothing.
inline constexpr Token NoAttributes = tokenOf(Sigil::Attributes, 0);

using AttributeTexts = llvm::UniqueVector<std::string>;
/// Maps printed tokens to lasting ones.
using TokenMap = llvm::DenseMap<Token, Token>;

/// What a text is written in. In machine code only metadata numbers are tokens.
enum class Language { IR, Machine };

/// A text as its mask and its tokens.
struct MaskedText {
  MaskedText() = default;
  MaskedText(llvm::StringRef Text, Language L) { append(Text, L); }
  /// Masks Text, and appends the result.
  void append(llvm::StringRef Text, Language L);

  std::string Mask;
  std::vector<Token> Tokens;
};

/// Returns Mask with each hole replaced by the spelling of its token.
std::string fillMask(llvm::StringRef Mask, llvm::ArrayRef<Token> Tokens,
                     const AttributeTexts &SpelledGroups);

/// Returns the spelling of a value, node or group token, such as `%5`.
std::string spellingOf(Token T);

/// Returns the lasting spelling of an operand such as %5. A name, or a number
/// that Tokens lacks, is returned unchanged.
std::string lastingName(llvm::StringRef Operand, const TokenMap &Tokens);

/// Returns the tokens that are values.
llvm::SmallVector<Token> valuesIn(llvm::ArrayRef<Token> Tokens);

} // namespace px
