// Finds which instruction of a new dump is which of the last, and so what its
// tokens stand for.
#pragma once

#include "matching/Block.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace px {

/// It points into the blocks of both dumps, and must not outlive them.
class Matching {
public:
  Matching(TokenMap Known, Language L, Host &H)
      : Tokens(std::move(Known)), L(L), H(H) {}

  /// `Old` is where instructions may have come from, and `All` is what the
  /// partners are positions in. With `Carries`, the dump does not define its
  /// metadata and attributes.
  void match(llvm::ArrayRef<const Block *> Old, llvm::ArrayRef<Vertex> All,
             const Blocks &New, const Partners &Found, bool Carries);

  /// Takes a piece to have the metadata and attributes that its partner had.
  void carryAttachments(const Piece &Old, const Piece &New);

  /// The lasting token for each printed one that a partner accounts for.
  TokenMap Tokens;
  /// The old piece for each new one, in the blocks whose masks differ.
  llvm::MapVector<const Piece *, const Piece *> Pairs;

private:
  /// A new block, and its partner if it has one.
  using Edited = std::pair<const Block *, const Block *>;

  void pair(const Piece &Old, const Piece &New);
  void pairByValue(llvm::ArrayRef<const Block *> Old,
                   llvm::ArrayRef<Edited> New);
  void pairByPlace(const Block &Old, const Block &New,
                   llvm::function_ref<Key(const Piece &)> KeyOf);

  Language L;
  Host &H;
  llvm::DenseSet<const Piece *> Taken;
};

} // namespace px
