#include "matching/BlockMatching.h"

#include "matching/Syntax.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {
namespace {

/// A line that occurs in more blocks than this is no evidence of which is
/// which.
constexpr size_t MaxBlocksSharingLine = 8;

/// Returns the keys by which a block can be recognised: its distinct lines.
SetVector<Key> evidenceOf(const Block &B, Language L) {
  SetVector<Key> Lines(from_range, lineKeysOf(B));
  // The IR block that a machine block came from counts as two lines.
  if (L == Language::Machine)
    if (StringRef Origin = machineLabelOf(B.Mask).Origin; !Origin.empty())
      Lines.insert_range(std::array{keyOf(Origin, 1), keyOf(Origin, 2)});
  return Lines;
}

/// Pairs the unnamed blocks that still have no partner, by the lines that they
/// share.
void pairBySharedLines(ArrayRef<Vertex> Old, const Blocks &New,
                       Partners &PartnerOf, Language L) {
  auto IsNameless = [L](const Block &B) {
    return L == Language::Machine || B.hasNumber();
  };
  std::vector<bool> Taken(Old.size());
  for (auto Partner : PartnerOf)
    if (Partner)
      Taken[*Partner] = true;
  DenseMap<Key, SmallVector<unsigned, 2>> BlocksWithLine;
  for (auto [I, V] : enumerate(Old))
    if (!Taken[I] && IsNameless(*V.Contents))
      for (Key Line : evidenceOf(*V.Contents, L))
        BlocksWithLine[Line].push_back(I);
  if (BlocksWithLine.empty())
    return;
  // Each is minus its score, its distance from the expected position, the old
  // index and the new, so that the best sorts first.
  std::vector<std::tuple<double, unsigned, unsigned, unsigned>> Candidates;
  for (unsigned J = 0, Expected = 0; J < New.size(); ++J, ++Expected) {
    Expected = PartnerOf[J].value_or(Expected);
    if (PartnerOf[J] || !IsNameless(*New[J]))
      continue;
    DenseMap<unsigned, double> Scores;
    for (Key Line : evidenceOf(*New[J], L))
      if (auto Entry = BlocksWithLine.find(Line);
          Entry != BlocksWithLine.end() &&
          Entry->second.size() <= MaxBlocksSharingLine)
        for (unsigned I : Entry->second)
          Scores[I] += 1.0 / Entry->second.size();
    if (Expected < Old.size() && !Taken[Expected] &&
        IsNameless(*Old[Expected].Contents))
      Scores[Expected] += similarity(*Old[Expected].Contents, *New[J]);
    for (auto [I, Score] : Scores)
      if (Score > 0)
        Candidates.emplace_back(-Score, AbsoluteDifference(I, Expected), I, J);
  }
  llvm::sort(Candidates);
  for (auto [Score, Distance, I, J] : Candidates)
    if (!PartnerOf[J] && !Taken[I]) {
      PartnerOf[J] = I;
      Taken[I] = true;
    }
}

} // namespace

SmallVector<Key, 16> lineKeysOf(const Block &B) {
  SmallVector<Key, 16> Lines;
  for (StringRef Line : split(B.body(), '\n'))
    Lines.push_back(keyOf(Line));
  return Lines;
}

double similarity(const Block &Old, const Block &New) {
  auto A = lineKeysOf(Old), B = lineKeysOf(New);
  llvm::sort(A);
  llvm::sort(B);
  SmallVector<Key, 16> Shared;
  std::set_intersection(A.begin(), A.end(), B.begin(), B.end(),
                        std::back_inserter(Shared));
  return double(Shared.size()) /
         std::max<size_t>(A.size() + B.size() - Shared.size(), 1);
}

Partners partnersOf(ArrayRef<Vertex> Old, const Blocks &New, Language L,
                    ReaderHost &H) {
  std::vector<Key> OldKeys(Old.size()), NewKeys(New.size());
  auto ComputeKeysAndCompare = [&](auto Part) {
    transform(Old, OldKeys.begin(),
              [&](auto &V) { return keyOf(Part(*V.Contents)); });
    transform(New, NewKeys.begin(), [&](auto &B) { return keyOf(Part(*B)); });
    return OldKeys == NewKeys;
  };
  Partners PartnerOf(New.size());
  bool AreSame = false;
  if (L == Language::Machine) {
    auto LabelOf = [](const Block &B) {
      return StringRef(B.Mask).split(':').first;
    };
    auto BodyOf = [](const Block &B) { return B.body(); };
    AreSame = ComputeKeysAndCompare(LabelOf) || ComputeKeysAndCompare(BodyOf);
  } else if (!Old.empty() && !New.empty()) {
    ComputeKeysAndCompare([](const Block &B) {
      return B.hasNumber() ? B.body() : labelOf(B.Mask);
    });
    // Two unnamed entry blocks are partners, whatever they contain.
    if (Old[0]->hasNumber() && New[0]->hasNumber())
      OldKeys[0] = NewKeys[0] = 0;
    AreSame = OldKeys == NewKeys;
  }
  if (AreSame) {
    for (unsigned I = 0; I < PartnerOf.size(); ++I)
      PartnerOf[I] = I;
    return PartnerOf;
  }
  if (L == Language::IR) {
    DenseMap<Key, unsigned> Named;
    for (auto [I, V] : enumerate(Old))
      if (!V->hasNumber())
        Named[OldKeys[I]] = I;
    for (auto [Partner, Name] : zip_equal(PartnerOf, NewKeys))
      if (auto Entry = Named.find(Name); Entry != Named.end())
        Partner = Entry->second;
    if (Named.size() == Old.size())
      return PartnerOf;
  }
  for (auto [I, J] : commonSubsequence(OldKeys, NewKeys, [&] { H.tick(); }))
    PartnerOf[J] = I;
  if (is_contained(PartnerOf, std::nullopt))
    pairBySharedLines(Old, New, PartnerOf, L);
  return PartnerOf;
}

} // namespace px
