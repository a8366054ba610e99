// Gives metadata nodes lasting numbers, by what they hold. LLVM numbers them
// anew in each dump.
#pragma once

#include "matching/Masks.h"
#include "matching/Nodes.h"

namespace px {

/// A hash of all that tells a node from others, wide enough to stand for it.
using Fingerprint = std::pair<uint64_t, uint64_t>;

/// What all the functions of a log share.
struct Numbering {
  uint32_t freshId() { return ++Ids; }
  /// A token that nothing else has.
  Token freshToken(Sigil S) { return tokenOf(S, Tokens++); }

  Words Spelled;
  llvm::DenseMap<Fingerprint, Token> Known;
  /// The line of each lasting metadata node, until the reader takes it.
  Nodes Defined;

private:
  uint32_t Ids = 0;
  uint64_t Tokens = 0;
};

/// The metadata nodes and attribute groups of one dump of a whole module.
class Definitions {
public:
  /// `Text` has a newline before each node's line. It is not copied.
  Definitions(Numbering &Log, llvm::StringRef Text,
              std::vector<std::string> Groups)
      : Log(Log), Text(Text), Groups(std::move(Groups)) {}

  /// What to write for each token of metadata or attributes that one global
  /// has.
  TokenMap resolve(llvm::ArrayRef<Token> Tokens, llvm::StringRef Owner);

  /// A line outside functions, with lasting numbers and its attributes spelled
  /// out.
  std::string spelled(llvm::StringRef Line, llvm::StringRef Owner);

private:
  class Resolver;

  Token group(Token Printed);
  /// What follows the equals sign, if the dump has the node.
  std::optional<llvm::StringRef> textOf(Token Printed);

  Numbering &Log;
  llvm::StringRef Text;
  std::vector<std::string> Groups;
  llvm::SmallVector<llvm::StringRef, 0> Lines;
};

} // namespace px
