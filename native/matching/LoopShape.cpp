#include "matching/LoopShape.h"

#include "matching/BlockMatching.h"
#include "matching/Syntax.h"

#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace px {
namespace {

using Positions = SmallVector<unsigned, 2>;
using Operands = SmallVector<std::string, 2>;

/// Whether it has nothing but phis before its terminator.
bool isEmpty(const Block &B) {
  for (size_t At = 1; At + 1 < B.Pieces.size(); ++At)
    if (startOf(B.Pieces[At].Mask).Opcode != "phi")
      return false;
  return true;
}

bool touchesMemory(const Block &B) {
  return any_of(B.Pieces, [](const Piece &P) {
    return is_contained({"load", "store"}, startOf(P.Mask).Opcode);
  });
}

std::optional<uint64_t> numberIn(StringRef Operand) {
  uint64_t Number;
  if (Operand.substr(1).getAsInteger(10, Number) || Number >> 32)
    return std::nullopt;
  return Number;
}

/// One old loop, as a pass may have left it.
struct Candidate {
  unsigned Preheader, Header;
  /// The block that rotation has merged another into, with its new successors.
  std::optional<unsigned> Redirected = {};
  Positions Successors = {};
  unsigned Merged = 0;
  std::optional<Guard> NewGuard = {};
  /// The guard's way out, which the loop now reaches through new blocks.
  unsigned Exit = 0;
};

/// The dump, held against each loop of the function.
class ShapeSearch {
public:
  ShapeSearch(ArrayRef<Vertex> Graph, size_t Arguments, const LoopBlocks &Dump,
              const Words &Spelled)
      : Graph(Graph), Dump(Dump), Flow(Graph), Loops(Flow.loops()) {
    for (auto [At, B] : enumerate(Dump.All)) {
      Position[B->operand()] = At;
      const Piece &Last = B->Pieces.back();
      std::string Text = filled(Last.Mask, Last.Tokens, Spelled);
      Targets.emplace_back();
      for (Successor S : successorsOf(Text))
        Targets.back().push_back(S.Operand.str());
    }
    const Piece &Label = Dump.All[0]->Pieces[0];
    std::string Text = filled(Label.Mask, Label.Tokens, Spelled);
    for (StringRef Name : predecessorsOf(Text))
      Entries.push_back(Name.str());
    for (const Vertex &V : Graph) {
      Numbers.push_back(Arguments);
      Arguments += V->Defined.size() + V.UnseenValues;
    }
  }

  std::optional<Shape> run(bool MayBeRotated) {
    for (const FlowGraph::Loop &L : Loops) {
      Positions Latches, Preheaders;
      for (unsigned At : Flow.Predecessors[L.Header])
        (L.Members.contains(At) ? Latches : Preheaders).push_back(At);
      if (Preheaders.size() != 1 || Flow.Successors[Preheaders[0]].size() != 1)
        continue;
      if (L.Members.size() == Dump.End - Dump.First)
        consider({Preheaders[0], L.Header});
      if (MayBeRotated && Latches.size() == 1)
        considerRotations(L, Preheaders[0], Latches[0]);
    }
    // Loops may read alike, so the numbers decide among the likely ones.
    double MostAlike = 0;
    for (const Fit &F : Fits)
      MostAlike = std::max(MostAlike, F.Likeness);
    erase_if(Fits, [&](const Fit &F) { return F.Likeness < MostAlike / 2; });
    stable_sort(Fits, [](const Fit &A, const Fit &B) {
      return std::pair(A.Distance, -A.Likeness) <
             std::pair(B.Distance, -B.Likeness);
    });
    if (Fits.empty())
      return std::nullopt;
    // Two ways to have changed one loop may end alike.
    erase_if(Fits,
             [Best = Fits[0].Result.Found, First = &Fits[0]](const Fit &F) {
               return &F != First && F.Result.Found == Best;
             });
    const Fit &Best = Fits[0];
    Fits[0].Result.IsSure = all_of(drop_begin(Fits), [&](const Fit &Other) {
      return 4 * Best.Distance < Other.Distance ||
             (Best.StartsInPlace && !Other.StartsInPlace);
    });
    return Fits[0].Result;
  }

private:
  struct Fit {
    Shape Result;
    double Likeness = 0;
    /// How far the dump's numbers are from those that the loop should have.
    uint64_t Distance = 0;
    /// Whether the preheader, or its guard, has just the number that it should.
    bool StartsInPlace = false;
  };

  void considerRotations(const FlowGraph::Loop &L, unsigned Preheader,
                         unsigned Latch) {
    const Positions &Next = Flow.Successors[L.Header];
    if (Next.size() != 2 || Latch == L.Header ||
        L.Members.contains(Next[0]) == L.Members.contains(Next[1]))
      return;
    bool StaysFirst = L.Members.contains(Next[0]);
    Candidate Unguarded{Preheader, Next[!StaysFirst]};
    auto Consider = [&](Candidate C) {
      consider(C);
      C.NewGuard = Guard{Preheader, L.Header, C.Header};
      C.Exit = Next[StaysFirst];
      consider(C);
    };
    if (Flow.Successors[Latch].size() != 1)
      return Consider(Unguarded);
    // The old header is merged into the latch.
    Candidate Merged = Unguarded;
    Merged.Redirected = Latch;
    Merged.Successors = Next;
    Merged.Merged = L.Header;
    Consider(Merged);
    // Or a small latch was first folded into the exiting block above it.
    if (Flow.Predecessors[Latch].size() != 1 ||
        touchesMemory(*Graph[Latch].Own))
      return;
    unsigned Above = Flow.Predecessors[Latch][0];
    Candidate Folded{Preheader, L.Header, Above, Flow.Successors[Above], Latch};
    replace(Folded.Successors, Latch, L.Header);
    consider(Folded);
    Folded.Header = Unguarded.Header;
    if (Above != L.Header)
      Consider(Folded);
  }

  /// Whether a block of the dump may be an old one, going by their names.
  bool mayBe(StringRef Operand, unsigned Was) const {
    return numberIn(Operand) ? Graph[Was]->hasNumber()
                             : Graph[Was]->Name == Operand;
  }

  /// Follows the edges of the dump and of the candidate side by side.
  bool walk(const Candidate &C, Shape &S) const {
    DenseSet<unsigned> Taken;
    SmallVector<unsigned> Work;
    auto Pair = [&](unsigned At, unsigned Was) {
      if (S.Found[At])
        return S.Found[At] == Was;
      S.Found[At] = Was;
      Work.push_back(At);
      // A latch with no name takes that of the header that is merged into it.
      bool MayBeRenamed = C.Redirected == Was && Graph[Was]->hasNumber();
      return Taken.insert(Was).second &&
             (MayBeRenamed || mayBe(Dump.All[At]->operand(), Was));
    };
    if (!Pair(Dump.First, C.Header))
      return false;
    while (!Work.empty()) {
      unsigned At = Work.pop_back_val(), Was = *S.Found[At];
      const Positions &Next =
          C.Redirected == Was ? C.Successors : Flow.Successors[Was];
      if (!Dump.isMember(At) && Graph[Was].Lacks == Unknown::Edges)
        continue;
      if (Next.size() != Targets[At].size())
        return false;
      for (auto [Operand, To] : zip_equal(Targets[At], Next)) {
        auto Target = Position.find(Operand);
        if (!Dump.isMember(At)) {
          if (Target == Position.end())
            addNeighbour(S, Operand, To);
        } else if (Target == Position.end()) {
          return false;
        } else if (unsigned New = Target->second; C.NewGuard && To == C.Exit) {
          if (Dump.isMember(New) || !isEmpty(*Dump.All[New]) ||
              Targets[New].size() != 1 || !mayBe(Targets[New][0], To))
            return false;
          addNeighbour(S, Targets[New][0], To);
        } else if (!Pair(New, To)) {
          return false;
        }
      }
    }
    return true;
  }

  void addNeighbour(Shape &S, StringRef Operand, unsigned Was) const {
    if (auto Number = numberIn(Operand); Number && Graph[Was]->hasNumber())
      S.Neighbours.emplace_back(tokenOf(Sigil::Value, *Number), Was);
  }

  /// Pairs the dump's preheader, or else the guard in front of it.
  bool enter(const Candidate &C, Shape &S) const {
    const Block &Preheader = *Dump.All[0];
    if (C.NewGuard) {
      if (Preheader.Size != 1 || Entries.size() != 1 ||
          !mayBe(Entries[0], C.Preheader))
        return false;
      addNeighbour(S, Entries[0], C.Preheader);
      return true;
    }
    S.Found[0] = C.Preheader;
    Positions Before = Flow.Predecessors[C.Preheader];
    if (Before.size() != Entries.size())
      return false;
    // Numbers rise in the order of the blocks.
    SmallVector<std::pair<uint64_t, StringRef>> Numbered;
    for (StringRef Operand : Entries)
      if (auto Number = numberIn(Operand))
        Numbered.emplace_back(*Number, Operand);
    llvm::sort(Numbered);
    erase_if(Before, [&](unsigned At) { return !Graph[At]->hasNumber(); });
    for (auto [Entry, Was] : zip(Numbered, Before))
      if (!Position.contains(Entry.second))
        addNeighbour(S, Entry.second, Was);
    return mayBe(Preheader.operand(), C.Preheader);
  }

  /// The number that the dump gives to the candidate's old preheader.
  std::optional<uint64_t> firstNumber(const Candidate &C) const {
    return numberIn(C.NewGuard ? Entries[0] : Dump.All[0]->operand());
  }

  /// How far the numbers of the dump's first blocks are from the candidate's.
  uint64_t distanceOf(const Candidate &C, const Shape &S) const {
    const Block &Preheader = *Dump.All[0];
    uint64_t Distance = 0, Expected = Numbers[C.Header];
    if (auto Start = firstNumber(C))
      Distance = AbsoluteDifference(*Start, Numbers[C.Preheader]);
    if (C.Preheader < C.Header) {
      const Vertex &Old = Graph[C.Preheader];
      Expected += Preheader.Defined.size();
      if (C.NewGuard)
        Expected += S.NewGuard->NewValues;
      else
        Expected -= Old->Defined.size() + Old.UnseenValues;
    }
    if (C.Redirected && C.Merged < C.Header)
      Expected -= Graph[C.Merged]->Defined.size();
    if (auto Header = numberIn(Dump.All[Dump.First]->operand()))
      Distance += AbsoluteDifference(*Header, Expected);
    return Distance;
  }

  void consider(const Candidate &C) {
    Fit F{{Partners(Dump.All.size()), {}, C.NewGuard}};
    Shape &S = F.Result;
    if (!enter(C, S) || !walk(C, S))
      return;
    for (size_t At = Dump.First; At < Dump.End; ++At) {
      if (!S.Found[At])
        return;
      F.Likeness += likeness(*Graph[*S.Found[At]].Own, *Dump.All[At]);
      if (C.Redirected == S.Found[At])
        F.Likeness += likeness(*Graph[C.Merged].Own, *Dump.All[At]);
    }
    if (C.NewGuard) {
      S.NewGuard->LeavesOuterLoop = any_of(Loops, [&](auto &L) {
        return L.Members.contains(C.Preheader) && !L.Members.contains(C.Exit);
      });
      // The new preheader is printed right after the guard.
      auto Start = numberIn(Entries[0]), End = numberIn(Dump.All[0]->operand());
      uint64_t Known = Start.value_or(0) + Graph[C.Preheader]->Defined.size();
      if (Start && End > Known)
        S.NewGuard->NewValues = *End - Known;
    }
    F.Distance = distanceOf(C, S);
    F.StartsInPlace = firstNumber(C) == Numbers[C.Preheader];
    if (C.Redirected)
      S.Merged = C.Merged;
    Fits.push_back(std::move(F));
  }

  ArrayRef<Vertex> Graph;
  const LoopBlocks &Dump;
  FlowGraph Flow;
  std::vector<FlowGraph::Loop> Loops;
  /// Of the dump: each block's position by its operand, each one's successors,
  /// and the preheader's predecessors.
  StringMap<unsigned> Position;
  std::vector<Operands> Targets;
  Operands Entries;
  /// The first number in each old block, if LLVM were to print it.
  std::vector<uint64_t> Numbers;
  std::vector<Fit> Fits;
};

} // namespace

std::optional<Shape> shapeOf(ArrayRef<Vertex> Graph, size_t Arguments,
                             const LoopBlocks &Dump, const Words &Spelled,
                             bool MayBeRotated) {
  if (Dump.First != 1)
    return std::nullopt;
  return ShapeSearch(Graph, Arguments, Dump, Spelled).run(MayBeRotated);
}

} // namespace px
