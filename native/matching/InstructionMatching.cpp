#include "matching/InstructionMatching.h"

#include "matching/Syntax.h"

using namespace llvm;

namespace px {
namespace {

/// How many identical old instructions are searched for one that was in the
/// partner block.
constexpr size_t MaxCandidatesToSearch = 8;

/// Returns a statement's metadata and attribute tokens, each keyed by the word
/// in front of it, such as `!dbg`.
SmallMapVector<StringRef, Token, 8> attachmentsOf(const Statement &Stmt) {
  SmallMapVector<StringRef, Token, 8> Attachments;
  StringRef Rest = Stmt.Mask, Front;
  for (Token T : Stmt.Tokens) {
    std::tie(Front, Rest) = Rest.split(Hole);
    if (isValue(T))
      continue;
    Front = Front.rtrim();
    StringRef Word = Front.substr(Front.rfind(' ') + 1);
    Attachments[Word.starts_with('!') || Word.starts_with("debug-") ? Word
                                                                    : "#"] = T;
  }
  return Attachments;
}

/// Returns a key that tells an instruction from others: its name and opcode if
/// it has a name, and otherwise its text and operands. For a new instruction,
/// Known translates its printed tokens; there is no key if it uses a value that
/// Known lacks.
std::optional<Key> valueKeyOf(const Statement &Stmt, const TokenMap *Known) {
  if (Stmt.Result.size() > 1)
    return keyOf(Stmt.Result, Stmt.Opcode);
  // Leave out attachments and debug records: an instruction that is hoisted or
  // sunk loses its location, and leaves its records behind.
  Key Value = keyOf(
      withoutAttachments(
          Stmt.Mask.substr(parseInstructionStart(Stmt.Mask).Records.size()))
          .str());
  for (Token T : Stmt.Tokens.drop_front(Stmt.RecordTokens)) {
    if (!isValue(T) || (Stmt.hasNumber() && T == Stmt.number()))
      continue;
    if (Known && !Known->contains(T))
      return std::nullopt;
    Value = keyOf(Value, Known ? Known->lookup(T) : T);
  }
  return Value;
}

} // namespace

void InstructionMatching::pair(const Statement &Old, const Statement &New) {
  Pairs[&New] = &Old;
  Taken.insert(&Old);
  if (New.hasNumber() && Old.hasNumber())
    Tokens[New.number()] = Old.number();
}

void InstructionMatching::carryAttachments(const Statement &Old,
                                           const Statement &New) {
  if (Old.Mask == New.Mask) {
    for (auto [Printed, Lasting] : zip(New.Tokens, Old.Tokens))
      if (!isValue(Printed))
        Tokens.try_emplace(Printed, Lasting);
    return;
  }
  auto OldAttachments = attachmentsOf(Old);
  for (auto [Word, Printed] : attachmentsOf(New))
    if (auto *Entry = OldAttachments.find(Word);
        Entry != OldAttachments.end() &&
        (sigilOf(Printed) == Sigil::Node) ==
            (sigilOf(Entry->second) == Sigil::Node))
      Tokens.try_emplace(Printed, Entry->second);
}

void InstructionMatching::match(ArrayRef<const Block *> Old,
                                ArrayRef<Vertex> All, const Blocks &New,
                                const Partners &PartnerOf,
                                bool CarriesAttachments) {
  std::vector<EditedBlock> Changed;
  DenseSet<const Block *> UnchangedBlocks(New.size());
  for (auto [B, PartnerIndex] : zip_equal(New, PartnerOf)) {
    const Block *Partner =
        PartnerIndex ? All[*PartnerIndex].Contents.get() : nullptr;
    if (Partner && Partner->Mask == B->Mask) {
      UnchangedBlocks.insert(Partner);
      for (unsigned I : Partner->DefinedTokens)
        Tokens[B->Tokens[I]] = Partner->Tokens[I];
      if (CarriesAttachments)
        for (auto [Printed, Lasting] : zip(B->Tokens, Partner->Tokens))
          if (!isValue(Lasting))
            Tokens[Printed] = Lasting;
      continue;
    }
    B->split(L, H);
    Changed.emplace_back(B.get(), Partner);
    if (Partner)
      pair(Partner->Statements[0], B->Statements[0]);
  }
  if (Changed.empty())
    return;
  pairByValue(
      to_vector(make_filter_range(
          Old, [&](const Block *B) { return !UnchangedBlocks.contains(B); })),
      Changed);
  for (auto [B, Partner] : Changed)
    if (Partner) {
      pairByPlace(*Partner, *B,
                  [](const Statement &Stmt) { return keyOf(Stmt.Mask); });
      pairByPlace(*Partner, *B,
                  [](const Statement &Stmt) { return Stmt.Opcode; });
    }
  // Pairs with equal masks are more certain, so their attachments go first.
  if (CarriesAttachments)
    for (bool Alike : {true, false})
      for (auto [Stmt, OldStatement] : Pairs)
        if (!Stmt->Tokens.empty() &&
            (Stmt->Mask == OldStatement->Mask) == Alike)
          carryAttachments(*OldStatement, *Stmt);
}

/// Pairs instructions that have the same name, or the same text and operands,
/// even if they have moved to another block.
void InstructionMatching::pairByValue(ArrayRef<const Block *> Old,
                                      ArrayRef<EditedBlock> New) {
  using Candidates =
      SmallVector<std::pair<const Block *, const Statement *>, 1>;
  size_t Count = 0;
  for (const Block *B : Old)
    Count += B->Size;
  DenseMap<Key, Candidates> OldByKey(Count);
  for (const Block *B : reverse(Old))
    for (const Statement &Stmt : reverse(drop_begin(B->Statements)))
      OldByKey[*valueKeyOf(Stmt, nullptr)].emplace_back(B, &Stmt);
  std::vector<std::pair<Candidates *, const Statement *>> Deferred;
  for (auto [B, Partner] : New)
    for (const Statement &Stmt : drop_begin(B->Statements)) {
      std::optional<Key> Value = valueKeyOf(Stmt, &Tokens);
      auto Entry = Value ? OldByKey.find(*Value) : OldByKey.end();
      if (Entry == OldByKey.end() || Entry->second.empty())
        continue;
      Candidates &Alike = Entry->second;
      auto Chosen = Alike.rbegin();
      auto End = Chosen + std::min(Alike.size(), MaxCandidatesToSearch);
      if (Alike.size() > 1 || Stmt.Result.empty())
        while (Chosen != End && Chosen->first != Partner)
          ++Chosen;
      if (Chosen == End) {
        Deferred.emplace_back(&Alike, &Stmt);
        continue;
      }
      pair(*Chosen->second, Stmt);
      Alike.erase(&*Chosen);
    }
  for (auto [Alike, Stmt] : Deferred)
    if (Alike->size() == 1)
      pair(*Alike->pop_back_val().second, *Stmt);
}

/// Pairs the remaining statements of two blocks that have the same key and lie
/// between the same neighbours.
void InstructionMatching::pairByPlace(
    const Block &Old, const Block &New,
    function_ref<Key(const Statement &)> KeyOf) {
  SmallVector<Key, 32> OldKeys, NewKeys;
  SmallDenseSet<Key, 16> Wanted;
  for (const Statement &Stmt : New.Statements) {
    const Statement *Partner = Pairs.lookup(&Stmt);
    NewKeys.push_back(Partner ? Partner->Id : KeyOf(Stmt));
    if (!Partner)
      Wanted.insert(NewKeys.back());
  }
  if (Wanted.empty())
    return;
  for (const Statement &Stmt : Old.Statements)
    OldKeys.push_back(Taken.contains(&Stmt) ? Stmt.Id : KeyOf(Stmt));
  if (none_of(OldKeys, [&](Key K) { return Wanted.contains(K); }))
    return;
  for (auto [I, J] : commonSubsequence(OldKeys, NewKeys, [&] { H.tick(); })) {
    const Statement &A = Old.Statements[I], &B = New.Statements[J];
    // Two different names outweigh being in the same place.
    if (!Taken.contains(&A) &&
        (A.Result == B.Result || A.hasNumber() || B.hasNumber()))
      pair(A, B);
  }
}

} // namespace px
