#include "matching/BlockMatching.h"

#include "matching/Syntax.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {
namespace {

/// A line that more blocks have says nothing of which is which.
constexpr size_t MostSharers = 8;

SetVector<Key> evidenceOf(const Block &B, Language L) {
  SetVector<Key> Lines(from_range, linesOf(B));
  // A machine block's origin counts as two lines.
  if (L == Language::Machine)
    if (StringRef Origin = machineLabelOf(B.Mask).Origin; !Origin.empty())
      Lines.insert_range(std::array{keyOf(Origin, 1), keyOf(Origin, 2)});
  return Lines;
}

/// Pairs those that are left and have no name, by the lines that they share.
void pairAlike(ArrayRef<Vertex> Old, const Blocks &New, Partners &Found,
               Language L) {
  auto IsNameless = [L](const Block &B) {
    return L == Language::Machine || B.hasNumber();
  };
  std::vector<bool> Taken(Old.size());
  for (auto Partner : Found)
    if (Partner)
      Taken[*Partner] = true;
  DenseMap<Key, SmallVector<unsigned, 2>> Having;
  for (auto [I, V] : enumerate(Old))
    if (!Taken[I] && IsNameless(*V.Own))
      for (Key Line : evidenceOf(*V.Own, L))
        Having[Line].push_back(I);
  if (Having.empty())
    return;
  // The best sorts first: minus its score, its distance, and the positions.
  std::vector<std::tuple<double, unsigned, unsigned, unsigned>> Offers;
  for (unsigned J = 0, Expected = 0; J < New.size(); ++J, ++Expected) {
    Expected = Found[J].value_or(Expected);
    if (Found[J] || !IsNameless(*New[J]))
      continue;
    DenseMap<unsigned, double> Scores;
    for (Key Line : evidenceOf(*New[J], L))
      if (auto Own = Having.find(Line);
          Own != Having.end() && Own->second.size() <= MostSharers)
        for (unsigned I : Own->second)
          Scores[I] += 1.0 / Own->second.size();
    if (Expected < Old.size() && !Taken[Expected] &&
        IsNameless(*Old[Expected].Own))
      Scores[Expected] += likeness(*Old[Expected].Own, *New[J]);
    for (auto [I, Score] : Scores)
      if (Score > 0)
        Offers.emplace_back(-Score, AbsoluteDifference(I, Expected), I, J);
  }
  llvm::sort(Offers);
  for (auto [Score, Distance, I, J] : Offers)
    if (!Found[J] && !Taken[I]) {
      Found[J] = I;
      Taken[I] = true;
    }
}

} // namespace

SmallVector<Key, 16> linesOf(const Block &B) {
  SmallVector<Key, 16> Lines;
  for (StringRef Line : split(B.body(), '\n'))
    Lines.push_back(keyOf(Line));
  return Lines;
}

double likeness(const Block &Old, const Block &New) {
  auto A = linesOf(Old), B = linesOf(New);
  llvm::sort(A);
  llvm::sort(B);
  SmallVector<Key, 16> Both;
  std::set_intersection(A.begin(), A.end(), B.begin(), B.end(),
                        std::back_inserter(Both));
  return double(Both.size()) /
         std::max<size_t>(A.size() + B.size() - Both.size(), 1);
}

Partners partnersOf(ArrayRef<Vertex> Old, const Blocks &New, Language L,
                    Host &H) {
  std::vector<Key> Was(Old.size()), Now(New.size());
  auto AreSameBy = [&](auto Part) {
    transform(Old, Was.begin(), [&](auto &V) { return keyOf(Part(*V.Own)); });
    transform(New, Now.begin(), [&](auto &B) { return keyOf(Part(*B)); });
    return Was == Now;
  };
  Partners Found(New.size());
  bool AreSame = false;
  if (L == Language::Machine) {
    AreSame = AreSameBy([](const Block &B) {
                return StringRef(B.Mask).split(':').first;
              }) ||
              AreSameBy([](const Block &B) { return B.body(); });
  } else if (!Old.empty() && !New.empty()) {
    AreSameBy([](const Block &B) {
      return B.hasNumber() ? B.body() : labelOf(B.Mask);
    });
    // The entry is the entry, whatever it holds.
    if (Old[0]->hasNumber() && New[0]->hasNumber())
      Was[0] = Now[0] = 0;
    AreSame = Was == Now;
  }
  if (AreSame) {
    for (unsigned I = 0; I < Found.size(); ++I)
      Found[I] = I;
    return Found;
  }
  if (L == Language::IR) {
    DenseMap<Key, unsigned> Named;
    for (auto [I, V] : enumerate(Old))
      if (!V->hasNumber())
        Named[Was[I]] = I;
    for (auto [Partner, Name] : zip_equal(Found, Now))
      if (auto Own = Named.find(Name); Own != Named.end())
        Partner = Own->second;
    if (Named.size() == Old.size())
      return Found;
  }
  for (auto [I, J] : common(Was, Now, [&] { H.tick(); }))
    Found[J] = I;
  if (is_contained(Found, std::nullopt))
    pairAlike(Old, New, Found, L);
  return Found;
}

} // namespace px
