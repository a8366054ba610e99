#include "matching/Masks.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

using namespace llvm;

namespace px {
namespace {

constexpr size_t MaxDigits = 9;

/// Removes a token from the front of Text and returns it, if there is one. Text
/// must start with a sigil.
std::optional<Token> takeToken(StringRef &Text) {
  size_t Digits = 0;
  uint64_t Number = 0;
  for (; Digits + 1 < Text.size() && isDigit(Text[Digits + 1]); ++Digits)
    Number = Number * 10 + (Text[Digits + 1] - '0');
  if (Digits == 0 || Digits > MaxDigits)
    return std::nullopt;
  Sigil S = Text[0] == '%'   ? Sigil::Value
            : Text[0] == '!' ? Sigil::Node
                             : Sigil::Group;
  if (Digits > 1 && Text[1] == '0') {
    if (S != Sigil::Group)
      return std::nullopt;
    S = Sigil::QuotedGroup;
  }
  Text = Text.substr(1 + Digits);
  return tokenOf(S, Number);
}

/// Appends the spelling of a value, node or group token to Text.
void spell(Token T, std::string &Text) {
  static constexpr StringLiteral Sigils[] = {"%", "!", "#", "#0"};
  Text += Sigils[size_t(sigilOf(T))];
  char Digits[20];
  Text.append(Digits, std::to_chars(Digits, std::end(Digits), numberOf(T)).ptr);
}

} // namespace

void MaskedText::append(StringRef Text, Language L) {
  // A damaged log may contain NULs, but a mask must have exactly one per token.
  if (Text.contains(Hole))
    return append(join(split(Text, Hole), "\uFFFD"), L);
  const char *Copied = Text.begin();
  while (true) {
    Text = Text.drop_until([](char C) {
      return uint8_t(C - '!') <= '%' - '!'; // These five: ! " # $ %
    });
    if (Text.empty())
      break;
    const char *Start = Text.begin();
    if (*Start == '"') {
      StringRef Rest = Text.substr(1).drop_until(
          [](char C) { return C == '"' || C == '\n'; });
      Text = (Rest.starts_with('"') ? Rest : Text).substr(1);
      continue;
    }
    bool IsSigil = *Start == '!' || (L == Language::IR && *Start != '$');
    if (std::optional<Token> T = IsSigil ? takeToken(Text) : std::nullopt) {
      Mask.append(Copied, Start - Copied).push_back(Hole);
      Tokens.push_back(*T);
      Copied = Text.begin();
    } else {
      Text = Text.substr(1);
    }
  }
  Mask.append(Copied, Text.end() - Copied);
}

std::string fillMask(StringRef Mask, ArrayRef<Token> Tokens,
                     const AttributeTexts &SpelledGroups) {
  std::string Text;
  Text.reserve(Mask.size() + 6 * Tokens.size());
  for (Token T : Tokens) {
    auto [Front, Rest] = Mask.split(Hole);
    if (T == NoAttributes)
      Front.consume_back(" ");
    Text += Front;
    if (sigilOf(T) != Sigil::Attributes)
      spell(T, Text);
    else if (T != NoAttributes)
      Text += SpelledGroups[numberOf(T)];
    Mask = Rest;
  }
  Text += Mask;
  return Text;
}

std::string spellingOf(Token T) {
  std::string Text;
  spell(T, Text);
  return Text;
}

std::string lastingName(StringRef Operand, const TokenMap &Tokens) {
  StringRef Rest = Operand;
  std::optional<Token> T =
      Operand.starts_with('%') ? takeToken(Rest) : std::nullopt;
  auto Entry = T && Rest.empty() ? Tokens.find(*T) : Tokens.end();
  return Entry != Tokens.end() && isValue(Entry->second)
             ? spellingOf(Entry->second)
             : Operand.str();
}

SmallVector<Token> valuesIn(ArrayRef<Token> Tokens) {
  return SmallVector<Token>(make_filter_range(Tokens, isValue));
}

} // namespace px
