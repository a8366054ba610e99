#include "matching/LoopMatching.h"

#include "matching/BlockMatching.h"
#include "matching/Syntax.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

#include <stdexcept>

using namespace llvm;

namespace px {
namespace {

/// Each block's successors and predecessors, by their positions.
using Neighbours = std::vector<SmallVector<unsigned, 4>>;

void link(Neighbours &Near, unsigned A, unsigned B) {
  Near[A].push_back(B);
  Near[B].push_back(A);
}

Neighbours neighboursIn(ArrayRef<Vertex> Graph) {
  DenseMap<uint32_t, unsigned> Position;
  for (auto [At, V] : enumerate(Graph))
    Position[V->id()] = At;
  Neighbours Near(Graph.size());
  for (auto [At, V] : enumerate(Graph))
    for (const Edge &E : V.Out)
      if (Position.contains(E.To))
        link(Near, At, Position[E.To]);
  return Near;
}

Neighbours neighboursIn(const Blocks &Dump, const Words &Spelled) {
  StringMap<unsigned> Position;
  for (auto [At, B] : enumerate(Dump))
    Position[B->operand()] = At;
  Neighbours Near(Dump.size());
  for (auto [At, B] : enumerate(Dump)) {
    const Piece &Last = B->Pieces.back();
    std::string Text = filled(Last.Mask, Last.Tokens, Spelled);
    for (Successor S : successorsOf(Text))
      if (Position.contains(S.Operand))
        link(Near, At, Position[S.Operand]);
  }
  return Near;
}

/// The old block with each one's name, or with the number that it last had.
Partners guessesOf(ArrayRef<Vertex> Graph, const TokenMap &Tokens,
                   const LoopBlocks &Loop) {
  StringMap<std::optional<unsigned>> Position(Graph.size());
  for (auto [At, V] : enumerate(Graph))
    Position[V->Name] = At;
  Partners Guesses;
  for (auto &B : Loop.All)
    Guesses.push_back(Position.lookup(lastingName(B->operand(), Tokens)));
  return Guesses;
}

/// Pairs the blocks that have numbers, where those are not to be trusted.
class Search {
public:
  Search(ArrayRef<Vertex> Graph, const LoopBlocks &Loop,
         const Partners &Guesses)
      : Graph(Graph), Loop(Loop), Guesses(Guesses), Found(Guesses.size()),
        Taken(Graph.size()) {}

  Partners run(const Words &Spelled) && {
    for (auto [At, B] : enumerate(Loop.All))
      if (Guesses[At] && !B->hasNumber())
        pair(At, *Guesses[At]);
    if (Guesses[0] == 0u && !Found[0])
      pair(0, 0);
    if (none_of(Queue, [&](unsigned At) { return Loop.isMember(At); }))
      chooseLargestMember();
    Neighbours WasNear = neighboursIn(Graph);
    Neighbours IsNear = neighboursIn(Loop.All, Spelled);
    for (size_t Next = 0; Next < Queue.size(); ++Next) {
      ArrayRef<unsigned> Around = WasNear[*Found[Queue[Next]]];
      for (unsigned At : IsNear[Queue[Next]]) {
        if (Found[At] || !Loop.All[At]->hasNumber() || choose(At, Around))
          continue;
        SmallVector<unsigned> Further;
        for (unsigned Each : Around)
          append_range(Further, WasNear[Each]);
        choose(At, Further);
      }
    }
    return std::move(Found);
  }

private:
  void pair(unsigned At, unsigned Was) {
    Found[At] = Was;
    Taken[Was] = true;
    Queue.push_back(At);
  }

  void chooseLargestMember() {
    size_t Largest = Loop.First;
    for (size_t At = Loop.First; At < Loop.End; ++At)
      if (Loop.All[At]->Mask.size() > Loop.All[Largest]->Mask.size())
        Largest = At;
    DenseSet<Key> Lines(from_range, linesOf(*Loop.All[Largest]));
    SmallVector<unsigned> Candidates;
    for (auto [At, V] : enumerate(Graph))
      if (any_of(linesOf(*V.Own), [&](Key K) { return Lines.contains(K); }))
        Candidates.push_back(At);
    choose(Largest, Candidates);
  }

  bool choose(unsigned At, ArrayRef<unsigned> Candidates) {
    const Block &B = *Loop.All[At];
    int Near = Guesses[At].value_or(0);
    std::tuple<double, int, unsigned> Best{0, 0, 0};
    for (unsigned Was : Candidates)
      if (Was && !Taken[Was] && Graph[Was]->hasNumber())
        Best = std::max(Best, {likeness(*Graph[Was].Own, B),
                               -std::abs(int(Was) - Near), Was});
    auto [Likeness, Nearness, Was] = Best;
    // A new preheader is like any block that ends in a branch, and must not be
    // taken for one.
    if (Likeness > 0 && (Loop.isMember(At) || Likeness > 0.5))
      pair(At, Was);
    return Found[At].has_value();
  }

  ArrayRef<Vertex> Graph;
  const LoopBlocks &Loop;
  const Partners &Guesses;
  Partners Found;
  std::vector<bool> Taken;
  /// Those that are found, in that order.
  std::vector<unsigned> Queue;
};

} // namespace

LoopBlocks::LoopBlocks(ArrayRef<std::string> Parts, size_t Entry, Host &H) {
  if (Parts.size() != 3 || Parts[1].empty())
    throw std::invalid_argument("a loop has three parts, and some members");
  for (auto [Part, Text] : enumerate(Parts)) {
    if (!Text.empty())
      append_range(All, blocksOf(Text, Entry));
    if (Part < 2)
      First = std::exchange(End, All.size());
  }
  for (auto &B : All)
    B->split(Language::IR, H);
}

double shareIn(ArrayRef<Vertex> Graph, const LoopBlocks &Loop) {
  DenseSet<Key> Own;
  for (const Vertex &V : Graph)
    for (const Piece &P : V->Pieces)
      Own.insert(keyOf(P.Mask));
  double Shared = 0, All = 0;
  for (auto &B : Loop.All)
    for (const Piece &P : B->Pieces) {
      Shared += Own.contains(keyOf(P.Mask));
      ++All;
    }
  return Shared / All;
}

const FlowGraph::Loop *loopOf(ArrayRef<FlowGraph::Loop> Loops,
                              const LoopBlocks &Dump, const Partners &Found) {
  const FlowGraph::Loop *Best = nullptr;
  double BestShare = 0;
  for (const FlowGraph::Loop &L : Loops) {
    double Shared = 0;
    for (size_t At = Dump.First; At < Dump.End; ++At)
      Shared += Found[At] && L.Members.contains(*Found[At]);
    double Share = Shared / (L.Members.size() + Dump.End - Dump.First - Shared);
    if (Share > BestShare)
      std::tie(Best, BestShare) = std::pair(&L, Share);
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
                          const LoopBlocks &Loop, const Words &Spelled) {
  return Search(Graph, Loop, guessesOf(Graph, Tokens, Loop)).run(Spelled);
}

} // namespace px
