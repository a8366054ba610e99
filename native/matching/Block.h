// A function's blocks and instructions, as masks and tokens.
#pragma once

#include "matching/Host.h"
#include "matching/Masks.h"
#include "matching/Subsequence.h"

#include <memory>

namespace px {

/// An instruction or a label. It points into its block.
struct Piece {
  llvm::StringRef Mask;
  llvm::ArrayRef<Token> Tokens;
  /// A name with its sigil, a hole, or empty.
  llvm::StringRef Result;
  Key Opcode = 0;
  /// How many of the tokens are in its debug records. A result's is the next.
  unsigned RecordTokens = 0;
  uint32_t Id = 0;

  bool hasNumber() const { return Result.starts_with(Hole); }
  Token number() const { return Tokens[RecordTokens]; }
};

/// A basic block. Once it is kept it does not change, and a later dump in
/// which it reads the same shares it.
struct Block : Masked {
  Block() = default;
  Block(const Block &) = delete;

  /// Makes its pieces, if it has none yet. The first is its label.
  void split(Language L, Host &H);
  bool hasNumber() const { return llvm::StringRef(Mask).starts_with(Hole); }
  /// All but its first line.
  llvm::StringRef body() const;
  /// How an instruction of IR names it.
  std::string operand() const;
  uint32_t id() const { return Pieces.front().Id; }

  std::vector<Piece> Pieces;
  /// How many instructions it has, once it is split.
  unsigned Size = 0;
  /// The positions of the tokens that it defines, once it is split.
  llvm::SmallVector<unsigned, 4> Defined;
  /// Once it is kept: its operand, or a machine block's name.
  std::string Name;
};

using Blocks = std::vector<std::shared_ptr<Block>>;

struct Edge {
  uint32_t To;
  std::string Label;
  /// Whether a loop pass may have removed it unseen. Such an edge helps to
  /// match the next dump, and is not recorded.
  bool IsDoubted = false;

  bool operator==(const Edge &E) const {
    return To == E.To && Label == E.Label && IsDoubted == E.IsDoubted;
  }
};
using Edges = llvm::SmallVector<Edge, 2>;

/// What is not known of a block that a loop pass has edited outside its dump.
enum class Unknown : uint8_t { Nothing, Text, Edges };

/// A block in its function. Its edges may change while its text does not.
struct Vertex {
  std::shared_ptr<Block> Own;
  Edges Out;
  Unknown Lacks = Unknown::Nothing;
  /// The name of that pass.
  std::string EditedBy = {};
  /// How many values with numbers that pass is known to have added to it.
  unsigned UnseenValues = 0;

  const Block *operator->() const { return Own.get(); }
  void markUnknown(Unknown What, llvm::StringRef Pass) {
    if (What > Lacks)
      std::tie(Lacks, EditedBy) = std::pair(What, Pass.str());
  }
};

/// For each new block, the position of the old one that it is taken to be.
using Partners = std::vector<std::optional<unsigned>>;

/// Of IR with a blank line between its blocks. `Entry` is the number of a
/// first block that has no label.
Blocks blocksOf(llvm::StringRef Text, size_t Entry);
Blocks machineBlocksOf(llvm::StringRef Text);

} // namespace px
