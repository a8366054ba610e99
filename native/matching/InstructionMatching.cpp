#include "matching/InstructionMatching.h"

#include "matching/Syntax.h"

using namespace llvm;

namespace px {
namespace {

/// How many instructions that read alike are searched for one of a block.
constexpr size_t MostAlike = 8;

/// Its tokens for metadata and attributes, each by the word in front of it.
SmallMapVector<StringRef, Token, 8> attachmentsOf(const Piece &P) {
  SmallMapVector<StringRef, Token, 8> Found;
  StringRef Rest = P.Mask, Front;
  for (Token T : P.Tokens) {
    std::tie(Front, Rest) = Rest.split(Hole);
    if (isValue(T))
      continue;
    Front = Front.rtrim();
    StringRef Word = Front.substr(Front.rfind(' ') + 1);
    Found[Word.starts_with('!') || Word.starts_with("debug-") ? Word : "#"] = T;
  }
  return Found;
}

/// What tells an instruction from others. `Known` translates one that has just
/// been read, which has none if it uses an unknown value.
std::optional<Key> valueOf(const Piece &P, const TokenMap *Known) {
  if (P.Result.size() > 1)
    return keyOf(P.Result, P.Opcode);
  // What is hoisted or sunk loses its location, and leaves its records behind.
  Key Value = keyOf(
      withoutAttachments(P.Mask.substr(startOf(P.Mask).Records.size())).str());
  for (Token T : P.Tokens.drop_front(P.RecordTokens)) {
    if (!isValue(T) || (P.hasNumber() && T == P.number()))
      continue;
    if (Known && !Known->contains(T))
      return std::nullopt;
    Value = keyOf(Value, Known ? Known->lookup(T) : T);
  }
  return Value;
}

} // namespace

void Matching::pair(const Piece &Old, const Piece &New) {
  Pairs[&New] = &Old;
  Taken.insert(&Old);
  if (New.hasNumber() && Old.hasNumber())
    Tokens[New.number()] = Old.number();
}

void Matching::carryAttachments(const Piece &Old, const Piece &New) {
  if (Old.Mask == New.Mask) {
    for (auto [Printed, Lasting] : zip(New.Tokens, Old.Tokens))
      if (!isValue(Printed))
        Tokens.try_emplace(Printed, Lasting);
    return;
  }
  auto Was = attachmentsOf(Old);
  for (auto [Word, Printed] : attachmentsOf(New))
    if (auto *Own = Was.find(Word);
        Own != Was.end() && (sigilOf(Printed) == Sigil::Node) ==
                                (sigilOf(Own->second) == Sigil::Node))
      Tokens.try_emplace(Printed, Own->second);
}

void Matching::match(ArrayRef<const Block *> Old, ArrayRef<Vertex> All,
                     const Blocks &New, const Partners &Found, bool Carries) {
  std::vector<Edited> Changed;
  DenseSet<const Block *> Settled(New.size());
  for (auto [B, At] : zip_equal(New, Found)) {
    const Block *Partner = At ? All[*At].Own.get() : nullptr;
    if (Partner && Partner->Mask == B->Mask) {
      Settled.insert(Partner);
      for (unsigned I : Partner->Defined)
        Tokens[B->Tokens[I]] = Partner->Tokens[I];
      if (Carries)
        for (auto [Printed, Lasting] : zip(B->Tokens, Partner->Tokens))
          if (!isValue(Lasting))
            Tokens[Printed] = Lasting;
      continue;
    }
    B->split(L, H);
    Changed.emplace_back(B.get(), Partner);
    if (Partner)
      pair(Partner->Pieces[0], B->Pieces[0]);
  }
  if (Changed.empty())
    return;
  pairByValue(to_vector(make_filter_range(
                  Old, [&](const Block *B) { return !Settled.contains(B); })),
              Changed);
  for (auto [B, Partner] : Changed)
    if (Partner) {
      pairByPlace(*Partner, *B, [](const Piece &P) { return keyOf(P.Mask); });
      pairByPlace(*Partner, *B, [](const Piece &P) { return P.Opcode; });
    }
  // Those that read alike are the surer, and so go first.
  if (Carries)
    for (bool Alike : {true, false})
      for (auto [P, Was] : Pairs)
        if (!P->Tokens.empty() && (P->Mask == Was->Mask) == Alike)
          carryAttachments(*Was, *P);
}

/// Pairs those with the same name, or the same text and operands, wherever
/// they are.
void Matching::pairByValue(ArrayRef<const Block *> Old, ArrayRef<Edited> New) {
  using Candidates = SmallVector<std::pair<const Block *, const Piece *>, 1>;
  size_t Count = 0;
  for (const Block *B : Old)
    Count += B->Size;
  DenseMap<Key, Candidates> Having(Count);
  for (const Block *B : reverse(Old))
    for (const Piece &P : reverse(drop_begin(B->Pieces)))
      Having[*valueOf(P, nullptr)].emplace_back(B, &P);
  std::vector<std::pair<Candidates *, const Piece *>> Strays;
  for (auto [B, Partner] : New)
    for (const Piece &P : drop_begin(B->Pieces)) {
      std::optional<Key> Value = valueOf(P, &Tokens);
      auto Own = Value ? Having.find(*Value) : Having.end();
      if (Own == Having.end() || Own->second.empty())
        continue;
      Candidates &Alike = Own->second;
      auto Chosen = Alike.rbegin();
      auto End = Chosen + std::min(Alike.size(), MostAlike);
      if (Alike.size() > 1 || P.Result.empty())
        while (Chosen != End && Chosen->first != Partner)
          ++Chosen;
      if (Chosen == End) {
        Strays.emplace_back(&Alike, &P);
        continue;
      }
      pair(*Chosen->second, P);
      Alike.erase(&*Chosen);
    }
  for (auto [Alike, P] : Strays)
    if (Alike->size() == 1)
      pair(*Alike->pop_back_val().second, *P);
}

/// Pairs those that are left, have the same key, and lie between the same
/// neighbours.
void Matching::pairByPlace(const Block &Old, const Block &New,
                           function_ref<Key(const Piece &)> KeyOf) {
  SmallVector<Key, 32> Was, Now;
  SmallDenseSet<Key, 16> Wanted;
  for (const Piece &P : New.Pieces) {
    const Piece *Partner = Pairs.lookup(&P);
    Now.push_back(Partner ? Partner->Id : KeyOf(P));
    if (!Partner)
      Wanted.insert(Now.back());
  }
  if (Wanted.empty())
    return;
  for (const Piece &P : Old.Pieces)
    Was.push_back(Taken.contains(&P) ? P.Id : KeyOf(P));
  if (none_of(Was, [&](Key K) { return Wanted.contains(K); }))
    return;
  for (auto [I, J] : common(Was, Now, [&] { H.tick(); })) {
    const Piece &A = Old.Pieces[I], &B = New.Pieces[J];
    // A name is better evidence than a place.
    if (!Taken.contains(&A) &&
        (A.Result == B.Result || A.hasNumber() || B.hasNumber()))
      pair(A, B);
  }
}

} // namespace px
