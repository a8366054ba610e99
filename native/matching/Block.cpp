#include "matching/Block.h"

#include "matching/Syntax.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {
namespace {

/// Takes the first block off `Text`. One character is found more quickly than
/// two.
StringRef takeBlock(StringRef &Text) {
  size_t End = Text.find('\n');
  while (End != StringRef::npos && !Text.substr(End + 1).starts_with('\n'))
    End = Text.find('\n', End + 1);
  StringRef First = Text.take_front(End);
  Text = Text.substr(First.size() + 2);
  return First;
}

/// `Scratch` has the room to grow, so that the block has none to spare.
std::shared_ptr<Block> takeFrom(Masked &Scratch) {
  auto Made = std::make_shared<Block>();
  static_cast<Masked &>(*Made) = Scratch;
  Scratch.Mask.clear();
  Scratch.Tokens.clear();
  return Made;
}

} // namespace

void Block::split(Language L, Host &H) {
  if (!Pieces.empty())
    return;
  auto Masks = piecesOf(Mask, L);
  Pieces.reserve(Masks.size());
  ArrayRef<Token> Rest = Tokens;
  for (StringRef Own : Masks) {
    bool IsLabel = Pieces.empty(), IsCounted = !IsLabel;
    Piece &P = Pieces.emplace_back();
    P.Mask = Own;
    P.Tokens = Rest.take_front(Own.count(Hole));
    if (L == Language::Machine) {
      std::string Opcode = H.machineOpcode(Own);
      P.Opcode = keyOf(Opcode);
      IsCounted &= !StringRef(Opcode).starts_with("DBG_");
    } else {
      InstructionStart Start = startOf(Own);
      P.Result = IsLabel && hasNumber() ? Own.take_front() : Start.Result;
      P.Opcode = keyOf(Start.Opcode);
      P.RecordTokens = Start.Records.count(Hole);
    }
    if (P.hasNumber())
      Defined.push_back(Tokens.size() - Rest.size() + P.RecordTokens);
    Size += IsCounted;
    Rest = Rest.drop_front(P.Tokens.size());
  }
}

StringRef Block::body() const { return StringRef(Mask).split('\n').second; }

std::string Block::operand() const {
  // It is not a value only in a damaged dump.
  if (hasNumber())
    return isValue(Tokens[0]) ? spellingOf(Tokens[0]) : "";
  return labelOf(Mask).str();
}

Blocks blocksOf(StringRef Text, size_t Entry) {
  Blocks Made;
  Masked Scratch;
  do {
    StringRef Own = takeBlock(Text);
    if (Made.empty() && Own.starts_with("  ")) {
      Scratch.append("%" + utostr(Entry) + ":\n", Language::IR);
    } else {
      StringRef Label = Own.split('\n').first;
      Scratch.append(plainLabel(Label), Language::IR);
      Own = Own.substr(Label.size());
    }
    Scratch.append(Own, Language::IR);
    Made.push_back(takeFrom(Scratch));
  } while (!Text.empty());
  return Made;
}

Blocks machineBlocksOf(StringRef Text) {
  Blocks Made;
  Masked Scratch;
  while (!Text.empty()) {
    Scratch.append(takeBlock(Text), Language::Machine);
    Made.push_back(takeFrom(Scratch));
  }
  return Made;
}

} // namespace px
