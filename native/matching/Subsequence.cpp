#include "matching/Subsequence.h"

#include "llvm/ADT/DenseMap.h"

using namespace llvm;

namespace px {
namespace {

/// Looking for runs takes time in proportion to the product of the lengths.
/// Past this product, a run does not start from a line that is very common.
constexpr size_t MostPairs = 250'000;

/// A part of each sequence.
struct Gap {
  unsigned I, IEnd, J, JEnd;

  bool isEmpty() const { return I == IEnd || J == JEnd; }
  bool isLarge() const { return size_t(IEnd - I) * (JEnd - J) > MostPairs; }
};

using Places = DenseMap<Key, SmallVector<unsigned, 2>>;

Places placesIn(ArrayRef<Key> Lines, unsigned Start, unsigned End) {
  Places Found;
  for (unsigned At = Start; At < End; ++At)
    Found[Lines[At]].push_back(At);
  return Found;
}

class Matcher {
public:
  Matcher(ArrayRef<Key> A, ArrayRef<Key> B, function_ref<void()> Tick)
      : A(A), B(B), Tick(Tick) {}

  Positions match() && {
    std::vector<Gap> Gaps{{0, unsigned(A.size()), 0, unsigned(B.size())}};
    while (!Gaps.empty()) {
      Gap G = Gaps.back();
      Gaps.pop_back();
      while (!G.isEmpty() && A[G.I] == B[G.J])
        Kept.emplace_back(G.I++, G.J++);
      while (!G.isEmpty() && A[G.IEnd - 1] == B[G.JEnd - 1])
        Kept.emplace_back(--G.IEnd, --G.JEnd);
      if (G.isEmpty())
        continue;
      if (G.isLarge())
        Tick();
      Places InB = placesIn(B, G.J, G.JEnd);
      Positions Anchors = anchors(G, InB);
      if (Anchors.empty()) {
        keepRuns(G, std::move(InB));
        continue;
      }
      for (auto [I, J] : Anchors) {
        Kept.emplace_back(I, J);
        Gaps.push_back({G.I, I, G.J, J});
        G.I = I + 1;
        G.J = J + 1;
      }
      Gaps.push_back(G);
    }
    llvm::sort(Kept);
    return std::move(Kept);
  }

private:
  /// The most lines, in order, of those that each side has exactly once.
  Positions anchors(Gap G, const Places &InB) const {
    Places InA = placesIn(A, G.I, G.IEnd);
    Positions Pairs;
    for (unsigned I = G.I; I < G.IEnd; ++I)
      if (auto Own = InB.find(A[I]);
          Own != InB.end() && Own->second.size() == 1 && InA[A[I]].size() == 1)
        Pairs.emplace_back(I, Own->second[0]);
    // Patience sorting: Tails[N] ends the best chain of length N + 1.
    std::vector<int> Tails, Previous;
    for (int At = 0; At < int(Pairs.size()); ++At) {
      auto Tail = partition_point(
          Tails, [&](int T) { return Pairs[T].second < Pairs[At].second; });
      Previous.push_back(Tail == Tails.begin() ? -1 : Tail[-1]);
      if (Tail == Tails.end())
        Tails.push_back(At);
      else
        *Tail = At;
    }
    Positions Chain;
    for (int At = Tails.empty() ? -1 : Tails.back(); At >= 0; At = Previous[At])
      Chain.push_back(Pairs[At]);
    return {Chain.rbegin(), Chain.rend()};
  }

  /// The longest run of equal lines, and the earliest of those.
  Gap longestRun(Gap G, const Places &InB) const {
    Gap Best{G.I, G.I, G.J, G.J};
    // For each diagonal: the line of A that follows its last run, and that
    // run's length.
    Positions Runs(G.IEnd - G.I + G.JEnd - G.J);
    for (unsigned I = G.I; I < G.IEnd; ++I) {
      auto Own = InB.find(A[I]);
      if (Own == InB.end())
        continue;
      for (auto *J = lower_bound(Own->second, G.J);
           J != Own->second.end() && *J < G.JEnd; ++J) {
        auto &[Next, Length] = Runs[G.IEnd - 1 - I + *J - G.J];
        Length = Next == I ? Length + 1 : 1;
        Next = I + 1;
        if (Length > Best.IEnd - Best.I)
          Best = {Next - Length, Next, *J + 1 - Length, *J + 1};
      }
    }
    // It may go on over lines that are too common to be in InB.
    while (Best.I > G.I && Best.J > G.J && A[Best.I - 1] == B[Best.J - 1])
      --Best.I, --Best.J;
    while (Best.IEnd < G.IEnd && Best.JEnd < G.JEnd &&
           A[Best.IEnd] == B[Best.JEnd])
      ++Best.IEnd, ++Best.JEnd;
    return Best;
  }

  /// Keeps the longest run, and then does so on either side of it.
  void keepRuns(Gap Whole, Places InB) {
    if (size_t Lines = Whole.JEnd - Whole.J; Whole.isLarge() && Lines >= 200)
      for (auto &[Line, Own] : InB)
        if (Own.size() > Lines / 100 + 1)
          Own.clear();
    for (std::vector<Gap> Gaps{Whole}; !Gaps.empty();) {
      Gap G = Gaps.back();
      Gaps.pop_back();
      if (G.isLarge())
        Tick();
      Gap Run = G.isEmpty() ? G : longestRun(G, InB);
      if (Run.isEmpty())
        continue;
      Gaps.push_back({G.I, Run.I, G.J, Run.J});
      Gaps.push_back({Run.IEnd, G.IEnd, Run.JEnd, G.JEnd});
      while (!Run.isEmpty())
        Kept.emplace_back(Run.I++, Run.J++);
    }
  }

  ArrayRef<Key> A, B;
  function_ref<void()> Tick;
  Positions Kept;
};

} // namespace

Positions common(ArrayRef<Key> A, ArrayRef<Key> B, function_ref<void()> Tick) {
  return Matcher(A, B, Tick).match();
}

} // namespace px
