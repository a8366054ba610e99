// Follows one function from each dump in a log to the next, and works out which
// of its nodes each dump changes.
#pragma once

#include "matching/InstructionMatching.h"
#include "matching/Metadata.h"

#include "llvm/ADT/StringMap.h"

namespace px {

/// A function as the log last showed it.
class LoggedFunction {
public:
  LoggedFunction(LogNumbering &Log, uint32_t Id) : Log(Log), Id(Id) {}

  /// Updates the function from a dump of its IR, and returns what changed. Dump
  /// is null unless the function was printed as part of a whole module.
  Revision read(llvm::StringRef FirstLine, llvm::StringRef Body,
                Definitions *Dump, llvm::StringRef Name, ReaderHost &H);

  /// Updates the function from a dump of its machine code, and returns what
  /// changed. SharesNumbers says that metadata is numbered as in the last dump
  /// of its IR.
  Revision readMachineCode(llvm::StringRef FirstLine, llvm::StringRef Body,
                           bool SharesNumbers, ReaderHost &H);

  /// Handles a pass that deleted a loop, for which LLVM dumps nothing. Marks
  /// the edges of the loop's blocks, preheader and exits as unknown. If no loop
  /// has a header of that name, this is done for every loop.
  Revision loseLoop(llvm::StringRef LoopHeader, llvm::StringRef Pass,
                    ReaderHost &H);

  /// Returns the numbers of instructions and of blocks.
  std::pair<size_t, size_t> size() const;
  bool isMachineCode() const { return L == Language::Machine; }
  llvm::StringRef firstLine() const { return Header.Mask; }
  llvm::ArrayRef<Vertex> blocks() const { return Graph; }

  /// Whether values keep the numbers that they were printed with. This is
  /// needed if a type is called %0, since its number cannot be told from a
  /// value's.
  bool KeepsNumbers = false;

private:
  friend class LoopSplicer;
  /// Maps the name by which branches refer to a block to the block's id.
  using BlockIds = llvm::StringMap<uint32_t>;

  std::string textOf(const Statement &Stmt) const;
  void matchArguments(const MaskedText &NewHeader, InstructionMatching &M,
                      ReaderHost &H) const;
  void makeLasting(llvm::MutableArrayRef<Token> Printed, TokenMap &Known);
  DumpNode instructionNode(const Statement &Stmt, ReaderHost &H) const;
  DumpNode labelNode(const Vertex &V, bool IsFirst, ReaderHost &H) const;
  DumpNode rootNode(const MaskedText &Line,
                    llvm::ArrayRef<Vertex> Members) const;
  void keepNewBlock(Block &B, const Block *Partner,
                    const InstructionMatching &M, Revision &R, ReaderHost &H);
  Blocks keepBlocks(Blocks New, const Partners &PartnerOf,
                    InstructionMatching &M, Revision &R, ReaderHost &H);
  Edges edgesOf(const Block &B, const BlockIds &Ids) const;
  void replace(MaskedText NewHeader, std::vector<Vertex> NewGraph, Revision &R,
               ReaderHost &H);
  Revision applyDump(MaskedText NewHeader, Blocks New,
                     const Partners &PartnerOf, InstructionMatching &M,
                     ReaderHost &H);

  LogNumbering &Log;
  uint32_t Id;
  Language L = Language::IR;
  MaskedText Header;
  std::vector<Vertex> Graph;
  /// The lasting token for each printed token of the last dump.
  TokenMap Tokens;
  uint64_t NextValue = 0;
  /// Whether the last change was seen in a dump of the whole module, so that
  /// the function's metadata is known exactly.
  bool IsExact = false;
  /// Whether a loop's dump has left blocks whose edges differ from what their
  /// text says.
  bool HasGuessedEdges = false;
};

} // namespace px
