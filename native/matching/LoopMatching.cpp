#include "matching/LoopMatching.h"

#include "matching/BlockMatching.h"
#include "matching/Syntax.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

#include <stdexcept>

using namespace llvm;

namespace px {
namespace {

/// For each block, the indices of its successors and predecessors.
using Neighbours = std::vector<SmallVector<unsigned, 4>>;

void link(Neighbours &Near, unsigned A, unsigned B) {
  Near[A].push_back(B);
  Near[B].push_back(A);
}

Neighbours neighboursIn(ArrayRef<Vertex> Graph) {
  DenseMap<uint32_t, unsigned> Position;
  for (auto [Index, V] : enumerate(Graph))
    Position[V->id()] = Index;
  Neighbours Near(Graph.size());
  for (auto [Index, V] : enumerate(Graph))
    for (const Edge &E : V.Out)
      if (Position.contains(E.To))
        link(Near, Index, Position[E.To]);
  return Near;
}

Neighbours neighboursIn(const Blocks &Dump,
                        const AttributeTexts &SpelledGroups) {
  StringMap<unsigned> Position;
  for (auto [Index, B] : enumerate(Dump))
    Position[B->operand()] = Index;
  Neighbours Near(Dump.size());
  for (auto [Index, B] : enumerate(Dump)) {
    const Statement &Last = B->Statements.back();
    std::string Text = fillMask(Last.Mask, Last.Tokens, SpelledGroups);
    for (Successor S : successorsOf(Text))
      if (Position.contains(S.Operand))
        link(Near, Index, Position[S.Operand]);
  }
  return Near;
}

/// Returns, for each block of the dump, the old block with the same name, or
/// the one that last had its number.
Partners guessesOf(ArrayRef<Vertex> Graph, const TokenMap &Tokens,
                   const LoopBlocks &Loop) {
  StringMap<std::optional<unsigned>> Position(Graph.size());
  for (auto [Index, V] : enumerate(Graph))
    Position[V->Name] = Index;
  Partners Guesses;
  for (auto &B : Loop.All)
    Guesses.push_back(Position.lookup(lastingName(B->operand(), Tokens)));
  return Guesses;
}

/// Pairs the unnamed blocks of a loop's dump when their numbers cannot be
/// trusted.
class NeighbourSearch {
public:
  NeighbourSearch(ArrayRef<Vertex> Graph, const LoopBlocks &Loop,
                  const Partners &Guesses)
      : Graph(Graph), Loop(Loop), Guesses(Guesses), PartnerOf(Guesses.size()),
        Taken(Graph.size()) {}

  Partners run(const AttributeTexts &SpelledGroups) && {
    for (auto [Index, B] : enumerate(Loop.All))
      if (Guesses[Index] && !B->hasNumber())
        pair(Index, *Guesses[Index]);
    if (Guesses[0] == 0u && !PartnerOf[0])
      pair(0, 0);
    if (none_of(Queue, [&](unsigned Index) { return Loop.isMember(Index); }))
      chooseLargestMember();
    Neighbours OldNeighbours = neighboursIn(Graph);
    Neighbours NewNeighbours = neighboursIn(Loop.All, SpelledGroups);
    for (size_t Next = 0; Next < Queue.size(); ++Next) {
      ArrayRef<unsigned> Around = OldNeighbours[*PartnerOf[Queue[Next]]];
      for (unsigned Index : NewNeighbours[Queue[Next]]) {
        if (PartnerOf[Index] || !Loop.All[Index]->hasNumber() ||
            choose(Index, Around))
          continue;
        SmallVector<unsigned> Further;
        for (unsigned Neighbour : Around)
          append_range(Further, OldNeighbours[Neighbour]);
        choose(Index, Further);
      }
    }
    return std::move(PartnerOf);
  }

private:
  void pair(unsigned Index, unsigned OldIndex) {
    PartnerOf[Index] = OldIndex;
    Taken[OldIndex] = true;
    Queue.push_back(Index);
  }

  /// Starts the search by pairing the loop's largest block, which is the
  /// easiest to recognise.
  void chooseLargestMember() {
    size_t Largest = Loop.First;
    for (size_t Index = Loop.First; Index < Loop.End; ++Index)
      if (Loop.All[Index]->Mask.size() > Loop.All[Largest]->Mask.size())
        Largest = Index;
    DenseSet<Key> Lines(from_range, lineKeysOf(*Loop.All[Largest]));
    SmallVector<unsigned> Candidates;
    for (auto [Index, V] : enumerate(Graph))
      if (any_of(lineKeysOf(*V.Contents),
                 [&](Key K) { return Lines.contains(K); }))
        Candidates.push_back(Index);
    choose(Largest, Candidates);
  }

  /// Pairs a block of the dump with the most similar free candidate, if that is
  /// similar enough. Returns whether the block has a partner.
  bool choose(unsigned Index, ArrayRef<unsigned> Candidates) {
    const Block &B = *Loop.All[Index];
    int Near = Guesses[Index].value_or(0);
    std::tuple<double, int, unsigned> Best{0, 0, 0};
    for (unsigned OldIndex : Candidates)
      if (OldIndex && !Taken[OldIndex] && Graph[OldIndex]->hasNumber())
        Best = std::max(Best, {similarity(*Graph[OldIndex].Contents, B),
                               -std::abs(int(OldIndex) - Near), OldIndex});
    auto [Similarity, Nearness, OldIndex] = Best;
    // A new preheader resembles any block that ends in a branch, so a block
    // outside the loop needs a closer match.
    if (Similarity > 0 && (Loop.isMember(Index) || Similarity > 0.5))
      pair(Index, OldIndex);
    return PartnerOf[Index].has_value();
  }

  ArrayRef<Vertex> Graph;
  const LoopBlocks &Loop;
  const Partners &Guesses;
  Partners PartnerOf;
  std::vector<bool> Taken;
  /// The dump's paired blocks, in the order in which they were paired.
  std::vector<unsigned> Queue;
};

} // namespace

LoopBlocks::LoopBlocks(ArrayRef<std::string> Parts, size_t Entry,
                       ReaderHost &H) {
  if (Parts.size() != 3 || Parts[1].empty())
    throw std::invalid_argument("a loop's dump must have three parts, and at "
                                "least one block in the loop");
  for (auto [Part, Text] : enumerate(Parts)) {
    if (!Text.empty())
      append_range(All, blocksOf(Text, Entry));
    if (Part == 0)
      First = All.size();
    else if (Part == 1)
      End = All.size();
  }
  for (auto &B : All)
    B->split(Language::IR, H);
}

double fractionShared(ArrayRef<Vertex> Graph, const LoopBlocks &Loop) {
  DenseSet<Key> FunctionLines;
  for (const Vertex &V : Graph)
    for (const Statement &Stmt : V->Statements)
      FunctionLines.insert(keyOf(Stmt.Mask));
  double Shared = 0, All = 0;
  for (auto &B : Loop.All)
    for (const Statement &Stmt : B->Statements) {
      Shared += FunctionLines.contains(keyOf(Stmt.Mask));
      ++All;
    }
  return Shared / All;
}

const FlowGraph::Loop *bestMatchingLoop(ArrayRef<FlowGraph::Loop> Loops,
                                        const LoopBlocks &Dump,
                                        const Partners &PartnerOf) {
  const FlowGraph::Loop *Best = nullptr;
  double BestShare = 0;
  for (const FlowGraph::Loop &L : Loops) {
    double Shared = 0;
    for (size_t Index = Dump.First; Index < Dump.End; ++Index)
      Shared += PartnerOf[Index] && L.Members.contains(*PartnerOf[Index]);
    double Share = Shared / (L.Members.size() + Dump.End - Dump.First - Shared);
    if (Share > BestShare) {
      Best = &L;
      BestShare = Share;
    }
  }
  return Best;
}

std::optional<Partners> surePartnersOf(ArrayRef<Vertex> Graph,
                                       const TokenMap &Tokens,
                                       const LoopBlocks &Loop) {
  Partners Guesses = guessesOf(Graph, Tokens, Loop);
  for (auto [B, Guess] : zip_equal(Loop.All, Guesses))
    if (B->hasNumber() && !(Guess && Graph[*Guess]->Mask == B->Mask))
      return std::nullopt;
  return Guesses;
}

Partners likelyPartnersOf(ArrayRef<Vertex> Graph, const TokenMap &Tokens,
                          const LoopBlocks &Loop,
                          const AttributeTexts &SpelledGroups) {
  return NeighbourSearch(Graph, Loop, guessesOf(Graph, Tokens, Loop))
      .run(SpelledGroups);
}

} // namespace px
