// Gives metadata nodes lasting numbers according to their contents, because
// LLVM renumbers them in each dump.
#pragma once

#include "matching/Masks.h"
#include "matching/Nodes.h"

namespace px {

/// A hash of everything that tells a node from others. It is wide enough to be
/// used as the node's identity.
using NodeDigest = std::pair<uint64_t, uint64_t>;

/// The ids and lasting tokens that all the functions of a log share.
struct LogNumbering {
  uint32_t freshId() { return ++Ids; }
  /// Returns a token with a number that has not been used before.
  Token freshToken(Sigil S) { return tokenOf(S, Tokens++); }

  AttributeTexts SpelledGroups;
  /// The lasting token of each metadata node that has been seen.
  llvm::DenseMap<NodeDigest, Token> Known;
  /// The definitions of new metadata nodes, until the reader takes them.
  Nodes NewDefinitions;

private:
  uint32_t Ids = 0;
  uint64_t Tokens = 0;
};

/// The metadata nodes and attribute groups of one dump of a whole module.
class Definitions {
public:
  /// Text has the nodes' definitions, each preceded by a newline; it is not
  /// copied. Groups has the line of each attribute group.
  Definitions(LogNumbering &Log, llvm::StringRef Text,
              std::vector<std::string> Groups)
      : Log(Log), Text(Text), Groups(std::move(Groups)) {}

  /// Returns the lasting token for each metadata or attribute token in Tokens,
  /// which belong to the global named Owner.
  TokenMap resolve(llvm::ArrayRef<Token> Tokens, llvm::StringRef Owner);

  /// Returns a line from outside any function with lasting metadata numbers,
  /// and with its attribute groups written out.
  std::string withLastingNumbers(llvm::StringRef Line, llvm::StringRef Owner);

private:
  class Resolver;

  /// Returns the token for the written-out attributes of a printed group.
  Token group(Token Printed);
  /// Returns the part of a node's definition after ` = `, if the dump has the
  /// node.
  std::optional<llvm::StringRef> textOf(Token Printed);

  LogNumbering &Log;
  llvm::StringRef Text;
  std::vector<std::string> Groups;
  llvm::SmallVector<llvm::StringRef, 0> Lines;
};

} // namespace px
