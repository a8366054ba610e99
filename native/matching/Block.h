// The blocks and instructions of a function in a log, held as masks and tokens
// (see Masks.h).
#pragma once

#include "matching/Host.h"
#include "matching/Masks.h"
#include "matching/Subsequence.h"

#include <memory>

namespace px {

/// One instruction, with its debug records, or one block label. It points into
/// the Block that holds it.
struct Statement {
  llvm::StringRef Mask;
  llvm::ArrayRef<Token> Tokens;
  /// The value that it defines: a name with its sigil, a Hole for a numbered
  /// value, or empty.
  llvm::StringRef Result;
  Key Opcode = 0;
  /// How many of the tokens are in its debug records. The token of a numbered
  /// result comes right after those.
  unsigned RecordTokens = 0;
  uint32_t Id = 0;

  /// Returns whether it defines an unnamed value, which is printed as a number.
  bool hasNumber() const { return Result.starts_with(Hole); }
  Token number() const { return Tokens[RecordTokens]; }
};

/// The text of a basic block. Once a LoggedFunction has kept a block, the block
/// never changes, and later dumps with the same text share it.
struct Block : MaskedText {
  Block() = default;
  Block(const Block &) = delete;

  /// Fills in Statements, Size and DefinedTokens, unless that is done already.
  /// The first statement is the label.
  void split(Language L, ReaderHost &H);
  /// Returns whether the block is unnamed, so that its label is a number.
  bool hasNumber() const { return llvm::StringRef(Mask).starts_with(Hole); }
  /// Returns the mask without its first line.
  llvm::StringRef body() const;
  /// Returns how an IR instruction refers to the block, such as `%5` or
  /// `%entry`.
  std::string operand() const;
  uint32_t id() const { return Statements.front().Id; }

  std::vector<Statement> Statements;
  /// The number of instructions, not counting the DBG_ ones of machine code.
  unsigned Size = 0;
  /// The indices in Tokens of the numbered values that the block defines.
  llvm::SmallVector<unsigned, 4> DefinedTokens;
  /// Set when the block is kept: its operand(), or a machine block's name.
  std::string Name;
};

using Blocks = std::vector<std::shared_ptr<Block>>;

/// An edge of the control-flow graph, to the block whose id is To.
struct Edge {
  uint32_t To;
  std::string Label;
  /// Whether a loop pass may have removed the edge without the log showing it.
  /// Such an edge helps to match the next dump, but is not recorded.
  bool IsDoubted = false;

  bool operator==(const Edge &E) const {
    return To == E.To && Label == E.Label && IsDoubted == E.IsDoubted;
  }
};
using Edges = llvm::SmallVector<Edge, 2>;

/// What the log does not tell about a block that a loop pass has edited outside
/// the part that was dumped.
enum class Unknown : uint8_t { Nothing, Text, Edges };

/// A block in its function's graph. Its edges may change while its text does
/// not.
struct Vertex {
  std::shared_ptr<Block> Contents;
  Edges Out;
  Unknown Missing = Unknown::Nothing;
  /// The name of the pass that made the edit which the log does not show.
  std::string EditedBy = {};
  /// How many numbered values that pass is known to have added to the block.
  unsigned UnseenValues = 0;

  const Block *operator->() const { return Contents.get(); }
  /// Notes that Pass made What unknown, unless as much is unknown already.
  void markUnknown(Unknown What, llvm::StringRef Pass) {
    if (What > Missing) {
      Missing = What;
      EditedBy = Pass.str();
    }
  }
};

/// For each block of a new dump, the index of its "partner": the old block that
/// it is taken to be. A block that is new has none.
using Partners = std::vector<std::optional<unsigned>>;

/// Splits IR at its blank lines into blocks. Entry is the number to give to a
/// first block that has no label.
Blocks blocksOf(llvm::StringRef Text, size_t Entry);
/// Splits machine code at its blank lines into blocks.
Blocks machineBlocksOf(llvm::StringRef Text);

} // namespace px
