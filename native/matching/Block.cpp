#include "matching/Block.h"

#include "matching/Syntax.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {
namespace {

/// Removes the first block from Text and returns it. This searches for single
/// newlines, which is quicker than searching for a pair.
StringRef takeBlock(StringRef &Text) {
  size_t End = Text.find('\n');
  while (End != StringRef::npos && !Text.substr(End + 1).starts_with('\n'))
    End = Text.find('\n', End + 1);
  StringRef First = Text.take_front(End);
  Text = Text.substr(First.size() + 2);
  return First;
}

/// Copies Scratch into a new block and clears it. Blocks are built in Scratch
/// so that they have no spare capacity.
std::shared_ptr<Block> blockFromScratch(MaskedText &Scratch) {
  auto NewBlock = std::make_shared<Block>();
  static_cast<MaskedText &>(*NewBlock) = Scratch;
  Scratch.Mask.clear();
  Scratch.Tokens.clear();
  return NewBlock;
}

} // namespace

void Block::split(Language L, ReaderHost &H) {
  if (!Statements.empty())
    return;
  auto Masks = splitStatements(Mask, L);
  Statements.reserve(Masks.size());
  ArrayRef<Token> Rest = Tokens;
  for (StringRef StatementMask : Masks) {
    bool IsLabel = Statements.empty(), IsCounted = !IsLabel;
    Statement &Stmt = Statements.emplace_back();
    Stmt.Mask = StatementMask;
    Stmt.Tokens = Rest.take_front(StatementMask.count(Hole));
    if (L == Language::Machine) {
      std::string Opcode = H.machineOpcode(StatementMask);
      Stmt.Opcode = keyOf(Opcode);
      IsCounted &= !StringRef(Opcode).starts_with("DBG_");
    } else {
      InstructionStart Start = parseInstructionStart(StatementMask);
      Stmt.Result =
          IsLabel && hasNumber() ? StatementMask.take_front() : Start.Result;
      Stmt.Opcode = keyOf(Start.Opcode);
      Stmt.RecordTokens = Start.Records.count(Hole);
    }
    if (Stmt.hasNumber())
      DefinedTokens.push_back(Tokens.size() - Rest.size() + Stmt.RecordTokens);
    Size += IsCounted;
    Rest = Rest.drop_front(Stmt.Tokens.size());
  }
}

StringRef Block::body() const { return StringRef(Mask).split('\n').second; }

std::string Block::operand() const {
  // Only in a damaged dump is the label's token not a value.
  if (hasNumber())
    return isValue(Tokens[0]) ? spellingOf(Tokens[0]) : "";
  return labelOf(Mask).str();
}

Blocks blocksOf(StringRef Text, size_t Entry) {
  Blocks Result;
  MaskedText Scratch;
  do {
    StringRef BlockText = takeBlock(Text);
    if (Result.empty() && BlockText.starts_with("  ")) {
      Scratch.append("%" + utostr(Entry) + ":\n", Language::IR);
    } else {
      StringRef Label = BlockText.split('\n').first;
      Scratch.append(plainLabel(Label), Language::IR);
      BlockText = BlockText.substr(Label.size());
    }
    Scratch.append(BlockText, Language::IR);
    Result.push_back(blockFromScratch(Scratch));
  } while (!Text.empty());
  return Result;
}

Blocks machineBlocksOf(StringRef Text) {
  Blocks Result;
  MaskedText Scratch;
  while (!Text.empty()) {
    Scratch.append(takeBlock(Text), Language::Machine);
    Result.push_back(blockFromScratch(Scratch));
  }
  return Result;
}

} // namespace px
