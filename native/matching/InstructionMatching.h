// Works out which instruction of a new dump corresponds to which instruction of
// the previous one, and from that which lasting token each printed token stands
// for.
#pragma once

#include "matching/Block.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace px {

/// The correspondence between two dumps of a function. It points into the
/// blocks of both, and must not outlive them.
class InstructionMatching {
public:
  InstructionMatching(TokenMap Known, Language L, ReaderHost &H)
      : Tokens(std::move(Known)), L(L), H(H) {}

  /// Pairs the statements of New with old ones, and fills in Tokens and Pairs.
  /// Old has the blocks that instructions may have come from, and PartnerOf
  /// indexes All. Set CarriesAttachments if the dump does not define its
  /// metadata and attribute groups, which are then assumed to be unchanged.
  void match(llvm::ArrayRef<const Block *> Old, llvm::ArrayRef<Vertex> All,
             const Blocks &New, const Partners &PartnerOf,
             bool CarriesAttachments);

  /// Maps the metadata and attribute tokens of New to those that Old had.
  void carryAttachments(const Statement &Old, const Statement &New);

  /// The lasting token for each printed token that has been matched so far.
  TokenMap Tokens;
  /// The old statement for each new one, only in blocks whose masks differ.
  llvm::MapVector<const Statement *, const Statement *> Pairs;

private:
  /// A new block whose mask has changed, and its partner or null.
  using EditedBlock = std::pair<const Block *, const Block *>;

  void pair(const Statement &Old, const Statement &New);
  void pairByValue(llvm::ArrayRef<const Block *> Old,
                   llvm::ArrayRef<EditedBlock> New);
  void pairByPlace(const Block &Old, const Block &New,
                   llvm::function_ref<Key(const Statement &)> KeyOf);

  Language L;
  ReaderHost &H;
  /// The old statements that have been paired.
  llvm::DenseSet<const Statement *> Taken;
};

} // namespace px
