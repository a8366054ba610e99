#include "matching/Subsequence.h"

#include "llvm/ADT/DenseMap.h"

using namespace llvm;

namespace px {
namespace {

/// Looking for runs takes time proportional to the product of the two lengths.
/// Above this product, a run may not start from a very common line.
constexpr size_t MaxLinePairs = 250'000;

/// The range [I, IEnd) of A, and the range [J, JEnd) of B.
struct Gap {
  unsigned I, IEnd, J, JEnd;

  bool isEmpty() const { return I == IEnd || J == JEnd; }
  bool isLarge() const { return size_t(IEnd - I) * (JEnd - J) > MaxLinePairs; }
};

using IndicesByLine = DenseMap<Key, SmallVector<unsigned, 2>>;

/// Returns the indices at which each line occurs in [Start, End).
IndicesByLine indicesByLine(ArrayRef<Key> Lines, unsigned Start, unsigned End) {
  IndicesByLine Result;
  for (unsigned Index = Start; Index < End; ++Index)
    Result[Lines[Index]].push_back(Index);
  return Result;
}

/// Computes one commonSubsequence().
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
        Matched.emplace_back(G.I++, G.J++);
      while (!G.isEmpty() && A[G.IEnd - 1] == B[G.JEnd - 1])
        Matched.emplace_back(--G.IEnd, --G.JEnd);
      if (G.isEmpty())
        continue;
      if (G.isLarge())
        Tick();
      IndicesByLine InB = indicesByLine(B, G.J, G.JEnd);
      Positions Anchors = findAnchors(G, InB);
      if (Anchors.empty()) {
        matchRuns(G, std::move(InB));
        continue;
      }
      for (auto [I, J] : Anchors) {
        Matched.emplace_back(I, J);
        Gaps.push_back({G.I, I, G.J, J});
        G.I = I + 1;
        G.J = J + 1;
      }
      Gaps.push_back(G);
    }
    llvm::sort(Matched);
    return std::move(Matched);
  }

private:
  /// Returns the longest chain, in order on both sides, of the lines that each
  /// side of G has exactly once.
  Positions findAnchors(Gap G, const IndicesByLine &InB) const {
    IndicesByLine InA = indicesByLine(A, G.I, G.IEnd);
    Positions Pairs;
    for (unsigned I = G.I; I < G.IEnd; ++I)
      if (auto Entry = InB.find(A[I]); Entry != InB.end() &&
                                       Entry->second.size() == 1 &&
                                       InA[A[I]].size() == 1)
        Pairs.emplace_back(I, Entry->second[0]);
    // Patience sorting: Tails[N] ends the best chain of length N + 1.
    std::vector<int> Tails, Previous;
    for (int Index = 0; Index < int(Pairs.size()); ++Index) {
      auto Tail = partition_point(
          Tails, [&](int T) { return Pairs[T].second < Pairs[Index].second; });
      Previous.push_back(Tail == Tails.begin() ? -1 : Tail[-1]);
      if (Tail == Tails.end())
        Tails.push_back(Index);
      else
        *Tail = Index;
    }
    Positions Chain;
    for (int Index = Tails.empty() ? -1 : Tails.back(); Index >= 0;
         Index = Previous[Index])
      Chain.push_back(Pairs[Index]);
    return {Chain.rbegin(), Chain.rend()};
  }

  /// Returns the longest run of equal lines in G, and the earliest if there is
  /// a tie.
  Gap longestRun(Gap G, const IndicesByLine &InB) const {
    Gap Best{G.I, G.I, G.J, G.J};
    // For each diagonal: the line of A that follows its last run, and that
    // run's length.
    Positions Runs(G.IEnd - G.I + G.JEnd - G.J);
    for (unsigned I = G.I; I < G.IEnd; ++I) {
      auto Entry = InB.find(A[I]);
      if (Entry == InB.end())
        continue;
      for (auto *J = lower_bound(Entry->second, G.J);
           J != Entry->second.end() && *J < G.JEnd; ++J) {
        auto &[Next, Length] = Runs[G.IEnd - 1 - I + *J - G.J];
        Length = Next == I ? Length + 1 : 1;
        Next = I + 1;
        if (Length > Best.IEnd - Best.I)
          Best = {Next - Length, Next, *J + 1 - Length, *J + 1};
      }
    }
    // Extend the run over lines that were too common to be kept in InB.
    while (Best.I > G.I && Best.J > G.J && A[Best.I - 1] == B[Best.J - 1])
      --Best.I, --Best.J;
    while (Best.IEnd < G.IEnd && Best.JEnd < G.JEnd &&
           A[Best.IEnd] == B[Best.JEnd])
      ++Best.IEnd, ++Best.JEnd;
    return Best;
  }

  /// Matches the longest run of equal lines, and then does the same on either
  /// side of it.
  void matchRuns(Gap Whole, IndicesByLine InB) {
    if (size_t Lines = Whole.JEnd - Whole.J; Whole.isLarge() && Lines >= 200)
      for (auto &[Line, Indices] : InB)
        if (Indices.size() > Lines / 100 + 1)
          Indices.clear();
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
        Matched.emplace_back(Run.I++, Run.J++);
    }
  }

  ArrayRef<Key> A, B;
  function_ref<void()> Tick;
  Positions Matched;
};

} // namespace

Positions commonSubsequence(ArrayRef<Key> A, ArrayRef<Key> B,
                            function_ref<void()> Tick) {
  return Matcher(A, B, Tick).match();
}

} // namespace px
