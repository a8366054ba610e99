#include "matching/LoopShape.h"

#include "matching/BlockMatching.h"
#include "matching/Syntax.h"

#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace px {
namespace {

using BlockIndices = SmallVector<unsigned, 2>;
using Operands = SmallVector<std::string, 2>;

/// Returns whether a block has nothing but phis before its terminator.
bool hasOnlyPhis(const Block &B) {
  for (size_t Index = 1; Index + 1 < B.Statements.size(); ++Index)
    if (parseInstructionStart(B.Statements[Index].Mask).Opcode != "phi")
      return false;
  return true;
}

bool touchesMemory(const Block &B) {
  return any_of(B.Statements, [](const Statement &Stmt) {
    return is_contained({"load", "store"},
                        parseInstructionStart(Stmt.Mask).Opcode);
  });
}

/// Returns the number in an operand such as %5, or nothing if it is a name.
std::optional<uint64_t> numberIn(StringRef Operand) {
  uint64_t Number;
  if (Operand.substr(1).getAsInteger(10, Number) || Number >> 32)
    return std::nullopt;
  return Number;
}

/// A hypothesis: one old loop, in a form that the pass may have left it in.
struct Candidate {
  unsigned Preheader, Header;
  /// The block into which rotation has merged the block Merged. Successors then
  /// has its new successors.
  std::optional<unsigned> Redirected = {};
  BlockIndices Successors = {};
  unsigned Merged = 0;
  std::optional<LoopGuard> NewGuard = {};
  /// The guard's exit block, which the loop now reaches through new blocks.
  unsigned Exit = 0;
};

/// Compares the dump with each loop of the function, and picks the best fit.
class ShapeSearch {
public:
  ShapeSearch(ArrayRef<Vertex> Graph, size_t Arguments, const LoopBlocks &Dump,
              const AttributeTexts &SpelledGroups)
      : Graph(Graph), Dump(Dump), Flow(Graph), Loops(Flow.loops()) {
    for (auto [Index, B] : enumerate(Dump.All)) {
      Position[B->operand()] = Index;
      const Statement &Last = B->Statements.back();
      std::string Text = fillMask(Last.Mask, Last.Tokens, SpelledGroups);
      Targets.emplace_back();
      for (Successor S : successorsOf(Text))
        Targets.back().push_back(S.Operand.str());
    }
    const Statement &Label = Dump.All[0]->Statements[0];
    std::string Text = fillMask(Label.Mask, Label.Tokens, SpelledGroups);
    for (StringRef Name : predecessorsOf(Text))
      Entries.push_back(Name.str());
    for (const Vertex &V : Graph) {
      Numbers.push_back(Arguments);
      Arguments += V->DefinedTokens.size() + V.UnseenValues;
    }
  }

  std::optional<ShapeMatch> run(bool MayBeRotated) {
    for (const FlowGraph::Loop &L : Loops) {
      BlockIndices Latches, Preheaders;
      for (unsigned Index : Flow.Predecessors[L.Header])
        (L.Members.contains(Index) ? Latches : Preheaders).push_back(Index);
      if (Preheaders.size() != 1 || Flow.Successors[Preheaders[0]].size() != 1)
        continue;
      if (L.Members.size() == Dump.End - Dump.First)
        consider({Preheaders[0], L.Header});
      if (MayBeRotated && Latches.size() == 1)
        considerRotations(L, Preheaders[0], Latches[0]);
    }
    // Several loops may have similar text, so among the similar ones the
    // blocks' numbers decide.
    double BestSimilarity = 0;
    for (const Fit &F : Fits)
      BestSimilarity = std::max(BestSimilarity, F.Similarity);
    erase_if(Fits,
             [&](const Fit &F) { return F.Similarity < BestSimilarity / 2; });
    stable_sort(Fits, [](const Fit &A, const Fit &B) {
      return std::pair(A.Distance, -A.Similarity) <
             std::pair(B.Distance, -B.Similarity);
    });
    if (Fits.empty())
      return std::nullopt;
    // Two hypotheses about one loop may give the same partners. Keep the first.
    erase_if(Fits,
             [Best = Fits[0].Result.PartnerOf, First = &Fits[0]](const Fit &F) {
               return &F != First && F.Result.PartnerOf == Best;
             });
    const Fit &Best = Fits[0];
    Fits[0].Result.IsSure = all_of(drop_begin(Fits), [&](const Fit &Other) {
      return 4 * Best.Distance < Other.Distance ||
             (Best.StartsInPlace && !Other.StartsInPlace);
    });
    return Fits[0].Result;
  }

private:
  /// A candidate whose edges match the dump's, and how well the rest matches.
  struct Fit {
    ShapeMatch Result;
    double Similarity = 0;
    /// How far the dump's numbers are from those that the loop should have.
    uint64_t Distance = 0;
    /// Whether the preheader, or its guard, has exactly the expected number.
    bool StartsInPlace = false;
  };

  /// Tries each form that loop-rotate may have given to L.
  void considerRotations(const FlowGraph::Loop &L, unsigned Preheader,
                         unsigned Latch) {
    const BlockIndices &Next = Flow.Successors[L.Header];
    if (Next.size() != 2 || Latch == L.Header ||
        L.Members.contains(Next[0]) == L.Members.contains(Next[1]))
      return;
    bool StaysFirst = L.Members.contains(Next[0]);
    unsigned Body = StaysFirst ? Next[0] : Next[1];
    unsigned Exit = StaysFirst ? Next[1] : Next[0];
    Candidate Unguarded{Preheader, Body};
    auto Consider = [&](Candidate C) {
      consider(C);
      C.NewGuard = LoopGuard{Preheader, L.Header, C.Header};
      C.Exit = Exit;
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
        touchesMemory(*Graph[Latch].Contents))
      return;
    unsigned Above = Flow.Predecessors[Latch][0];
    Candidate Folded{Preheader, L.Header, Above, Flow.Successors[Above], Latch};
    replace(Folded.Successors, Latch, L.Header);
    consider(Folded);
    Folded.Header = Unguarded.Header;
    if (Above != L.Header)
      Consider(Folded);
  }

  /// Returns whether the dump's block Operand can be the old block: both are
  /// unnamed, or they have the same name.
  bool namesAllowMatch(StringRef Operand, unsigned OldIndex) const {
    return numberIn(Operand) ? Graph[OldIndex]->hasNumber()
                             : Graph[OldIndex]->Name == Operand;
  }

  /// Walks the edges of the dump and of the candidate side by side, pairing
  /// their blocks in S. Returns whether they agree.
  bool matchEdges(const Candidate &C, ShapeMatch &S) const {
    DenseSet<unsigned> Taken;
    SmallVector<unsigned> Work;
    auto Pair = [&](unsigned Index, unsigned OldIndex) {
      if (S.PartnerOf[Index])
        return S.PartnerOf[Index] == OldIndex;
      S.PartnerOf[Index] = OldIndex;
      Work.push_back(Index);
      // An unnamed latch takes the name of the header that is merged into it.
      bool MayBeRenamed =
          C.Redirected == OldIndex && Graph[OldIndex]->hasNumber();
      return Taken.insert(OldIndex).second &&
             (MayBeRenamed ||
              namesAllowMatch(Dump.All[Index]->operand(), OldIndex));
    };
    if (!Pair(Dump.First, C.Header))
      return false;
    while (!Work.empty()) {
      unsigned Index = Work.pop_back_val(), OldIndex = *S.PartnerOf[Index];
      const BlockIndices &Next =
          C.Redirected == OldIndex ? C.Successors : Flow.Successors[OldIndex];
      if (!Dump.isMember(Index) && Graph[OldIndex].Missing == Unknown::Edges)
        continue;
      if (Next.size() != Targets[Index].size())
        return false;
      for (auto [Operand, To] : zip_equal(Targets[Index], Next)) {
        auto Target = Position.find(Operand);
        if (!Dump.isMember(Index)) {
          if (Target == Position.end())
            addNeighbour(S, Operand, To);
        } else if (Target == Position.end()) {
          return false;
        } else if (unsigned New = Target->second; C.NewGuard && To == C.Exit) {
          if (Dump.isMember(New) || !hasOnlyPhis(*Dump.All[New]) ||
              Targets[New].size() != 1 || !namesAllowMatch(Targets[New][0], To))
            return false;
          addNeighbour(S, Targets[New][0], To);
        } else if (!Pair(New, To)) {
          return false;
        }
      }
    }
    return true;
  }

  /// Notes that a numbered block outside the dump is the old block at OldIndex.
  void addNeighbour(ShapeMatch &S, StringRef Operand, unsigned OldIndex) const {
    if (auto Number = numberIn(Operand); Number && Graph[OldIndex]->hasNumber())
      S.Neighbours.emplace_back(tokenOf(Sigil::Value, *Number), OldIndex);
  }

  /// Pairs the dump's preheader, or else the guard in front of it. Returns
  /// whether that agrees with the candidate.
  bool matchEntry(const Candidate &C, ShapeMatch &S) const {
    const Block &Preheader = *Dump.All[0];
    if (C.NewGuard) {
      if (Preheader.Size != 1 || Entries.size() != 1 ||
          !namesAllowMatch(Entries[0], C.Preheader))
        return false;
      addNeighbour(S, Entries[0], C.Preheader);
      return true;
    }
    S.PartnerOf[0] = C.Preheader;
    BlockIndices Before = Flow.Predecessors[C.Preheader];
    if (Before.size() != Entries.size())
      return false;
    // Numbers rise in the order of the blocks.
    SmallVector<std::pair<uint64_t, StringRef>> Numbered;
    for (StringRef Operand : Entries)
      if (auto Number = numberIn(Operand))
        Numbered.emplace_back(*Number, Operand);
    llvm::sort(Numbered);
    erase_if(Before,
             [&](unsigned Index) { return !Graph[Index]->hasNumber(); });
    for (auto [Entry, OldIndex] : zip(Numbered, Before))
      if (!Position.contains(Entry.second))
        addNeighbour(S, Entry.second, OldIndex);
    return namesAllowMatch(Preheader.operand(), C.Preheader);
  }

  /// Returns the number that the dump gives to the candidate's old preheader.
  std::optional<uint64_t> firstNumber(const Candidate &C) const {
    return numberIn(C.NewGuard ? Entries[0] : Dump.All[0]->operand());
  }

  /// Returns how far the numbers of the dump's preheader and header are from
  /// those that the candidate predicts.
  uint64_t distanceOf(const Candidate &C, const ShapeMatch &S) const {
    const Block &Preheader = *Dump.All[0];
    uint64_t Distance = 0, Expected = Numbers[C.Header];
    if (auto Start = firstNumber(C))
      Distance = AbsoluteDifference(*Start, Numbers[C.Preheader]);
    if (C.Preheader < C.Header) {
      const Vertex &Old = Graph[C.Preheader];
      Expected += Preheader.DefinedTokens.size();
      if (C.NewGuard)
        Expected += S.NewGuard->NewValues;
      else
        Expected -= Old->DefinedTokens.size() + Old.UnseenValues;
    }
    if (C.Redirected && C.Merged < C.Header)
      Expected -= Graph[C.Merged]->DefinedTokens.size();
    if (auto Header = numberIn(Dump.All[Dump.First]->operand()))
      Distance += AbsoluteDifference(*Header, Expected);
    return Distance;
  }

  /// Adds the candidate to Fits if its edges match the dump's.
  void consider(const Candidate &C) {
    Fit F{{Partners(Dump.All.size()), {}, C.NewGuard}};
    ShapeMatch &S = F.Result;
    if (!matchEntry(C, S) || !matchEdges(C, S))
      return;
    for (size_t Index = Dump.First; Index < Dump.End; ++Index) {
      if (!S.PartnerOf[Index])
        return;
      F.Similarity +=
          similarity(*Graph[*S.PartnerOf[Index]].Contents, *Dump.All[Index]);
      if (C.Redirected == S.PartnerOf[Index])
        F.Similarity += similarity(*Graph[C.Merged].Contents, *Dump.All[Index]);
    }
    if (C.NewGuard) {
      S.NewGuard->LeavesOuterLoop = any_of(Loops, [&](auto &L) {
        return L.Members.contains(C.Preheader) && !L.Members.contains(C.Exit);
      });
      // The new preheader is printed right after the guard.
      auto Start = numberIn(Entries[0]), End = numberIn(Dump.All[0]->operand());
      uint64_t Known =
          Start.value_or(0) + Graph[C.Preheader]->DefinedTokens.size();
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
  /// Position maps the operand of each block of the dump to its index. Targets
  /// has each one's successors, and Entries the preheader's predecessors.
  StringMap<unsigned> Position;
  std::vector<Operands> Targets;
  Operands Entries;
  /// The first number that LLVM would print in each old block.
  std::vector<uint64_t> Numbers;
  std::vector<Fit> Fits;
};

} // namespace

std::optional<ShapeMatch> matchByShape(ArrayRef<Vertex> Graph, size_t Arguments,
                                       const LoopBlocks &Dump,
                                       const AttributeTexts &SpelledGroups,
                                       bool MayBeRotated) {
  if (Dump.First != 1)
    return std::nullopt;
  return ShapeSearch(Graph, Arguments, Dump, SpelledGroups).run(MayBeRotated);
}

} // namespace px
