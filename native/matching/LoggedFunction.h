// One function, followed from dump to dump, and the nodes that each dump
// changes.
#pragma once

#include "matching/InstructionMatching.h"
#include "matching/Metadata.h"

#include "llvm/ADT/StringMap.h"

namespace px {

/// As the log last showed it.
class LoggedFunction {
public:
  LoggedFunction(Numbering &Log, uint32_t Id) : Log(Log), Id(Id) {}

  /// Takes in a dump of its IR. There are definitions if it is part of a whole
  /// module.
  Revision read(llvm::StringRef FirstLine, llvm::StringRef Body,
                Definitions *Dump, llvm::StringRef Name, Host &H);

  /// With `SharesNumbers`, its metadata is numbered as in the last dump of IR.
  Revision readMachineCode(llvm::StringRef FirstLine, llvm::StringRef Body,
                           bool SharesNumbers, Host &H);

  /// A pass has done away with a loop, and nothing was dumped. Marks the edges
  /// of its blocks, its preheader and its exits as unknown; those of every
  /// loop, if none has a header of that name.
  Revision loseLoop(llvm::StringRef LoopHeader, llvm::StringRef Pass, Host &H);

  /// How many instructions and blocks it has.
  std::pair<size_t, size_t> size() const;
  bool isMachineCode() const { return L == Language::Machine; }
  llvm::StringRef firstLine() const { return Header.Mask; }
  llvm::ArrayRef<Vertex> blocks() const { return Graph; }

  /// Where a type is called %0, a value's number cannot be told from it, and
  /// so stays as printed.
  bool KeepsNumbers = false;

private:
  friend class LoopSplicer;
  /// Each block's id, by the name that its predecessors have for it.
  using BlockIds = llvm::StringMap<uint32_t>;

  std::string textOf(const Piece &P) const;
  void matchArguments(const Masked &NewHeader, Matching &M, Host &H) const;
  void makeLasting(llvm::MutableArrayRef<Token> Printed, TokenMap &Known);
  DumpNode instructionNode(const Piece &P, Host &H) const;
  DumpNode labelNode(const Vertex &V, bool IsFirst, Host &H) const;
  DumpNode rootNode(const Masked &Line, llvm::ArrayRef<Vertex> Members) const;
  void keep(Block &B, const Block *Partner, const Matching &M, Revision &R,
            Host &H);
  Blocks kept(Blocks New, const Partners &Found, Matching &M, Revision &R,
              Host &H);
  Edges edgesOf(const Block &B, const BlockIds &Ids) const;
  void replace(Masked NewHeader, std::vector<Vertex> NewGraph, Revision &R,
               Host &H);
  Revision revise(Masked NewHeader, Blocks New, const Partners &Found,
                  Matching &M, Host &H);

  Numbering &Log;
  uint32_t Id;
  Language L = Language::IR;
  Masked Header;
  std::vector<Vertex> Graph;
  /// The lasting token for each printed one in the last dump.
  TokenMap Tokens;
  uint64_t NextValue = 0;
  /// Whether its last change was seen in a whole module, which defines its
  /// metadata.
  bool IsExact = false;
  /// Whether a loop's dump has left blocks whose edges are not those of their
  /// text.
  bool HasGuessedEdges = false;
};

} // namespace px
