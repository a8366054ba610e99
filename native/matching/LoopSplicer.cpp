#include "matching/LoopSplicer.h"

#include "matching/Syntax.h"

#include "llvm/ADT/SetOperations.h"

using namespace llvm;

namespace px {
namespace {

/// A new block goes after the one above it in the dump, or else before the one
/// below.
std::vector<Vertex> inOrder(ArrayRef<Vertex> Old, ArrayRef<Vertex> Dumped,
                            const DenseSet<uint32_t> &Gone) {
  DenseSet<uint32_t> Known;
  for (const Vertex &V : Old)
    Known.insert(V->id());
  // For each block that is not new, the part of the dump that takes its place.
  DenseMap<uint32_t, ArrayRef<Vertex>> Runs;
  size_t Start = 0;
  uint32_t Owner = 0;
  for (auto [At, V] : enumerate(Dumped)) {
    if (Known.contains(V->id())) {
      Start = Owner ? At : 0;
      Owner = V->id();
    }
    if (Owner)
      Runs[Owner] = Dumped.slice(Start, At + 1 - Start);
  }
  std::vector<Vertex> Graph;
  for (const Vertex &V : Old)
    if (!Gone.contains(V->id()))
      append_range(Graph, Runs.lookup_or(V->id(), ArrayRef(V)));
  if (!Owner)
    append_range(Graph, Dumped);
  return Graph;
}

/// Takes off the edges to `Doubted` blocks, and adds those to `LeadsTo`.
void relink(Edges &Out, const DenseSet<uint32_t> &Doubted,
            ArrayRef<uint32_t> LeadsTo) {
  erase_if(Out, [&](const Edge &E) {
    return Doubted.contains(E.To) && !is_contained(LeadsTo, E.To);
  });
  for (uint32_t To : LeadsTo)
    if (none_of(Out, [&](const Edge &E) { return E.To == To; }))
      Out.push_back({To, ""});
}

} // namespace

LoopSplicer::LoopSplicer(LoggedFunction &F, ArrayRef<std::string> Parts,
                         Host &H)
    : F(F), H(H), Arguments(valuesIn(F.Header.Tokens)),
      Loop(Parts, Arguments.size(), H),
      Found(partnersOf(F.Graph, F.Tokens, Loop, F.Log.Spelled)) {}

/// Finds what the values stand for that the dump uses, and does not define.
void LoopSplicer::matchOutside(Matching &M) const {
  DenseSet<Token> Own, Taken(from_range, M.Tokens.values());
  for (auto [B, At] : zip_equal(Loop.All, Found)) {
    for (unsigned I : B->Defined)
      Own.insert(B->Tokens[I]);
    if (At)
      for (unsigned I : F.Graph[*At]->Defined)
        Taken.insert(F.Graph[*At]->Tokens[I]);
  }
  auto Offer = [&](Token Printed, Token Lasting) {
    if (isValue(Printed) && isValue(Lasting) && !M.Tokens.contains(Printed) &&
        !Own.contains(Printed) && Taken.insert(Lasting).second)
      M.Tokens[Printed] = Lasting;
  };
  auto OfferIfAlike = [&](const auto &New, const auto &Old) {
    if (New.Mask == Old.Mask)
      for (auto [Printed, Lasting] : zip(New.Tokens, Old.Tokens))
        Offer(Printed, Lasting);
  };
  for (auto [B, At] : zip_equal(Loop.All, Found))
    if (At)
      OfferIfAlike(*B, *F.Graph[*At].Own);
  for (auto [New, Old] : M.Pairs)
    OfferIfAlike(*New, *Old);
  for (auto &B : Loop.All)
    for (Token T : B->Tokens)
      Offer(T, F.Tokens.lookup_or(T, NoWords));
}

/// The blocks that were on the way round the loop, and that the dump has no
/// trace of.
LoopSplicer::Ids LoopSplicer::goneBlocks(ArrayRef<Vertex> Dumped,
                                         const Ids &Shown,
                                         const Predecessors &LeadsTo) const {
  DenseMap<uint32_t, const Vertex *> Old;
  for (const Vertex &V : F.Graph)
    Old[V->id()] = &V;
  Ids Seen = Shown, Members, Gone;
  for (const Vertex &V : Dumped)
    for (const Edge &E : V.Out)
      Seen.insert(E.To);
  // The members as they were, and then the suspects.
  std::vector<const Vertex *> Queue;
  for (const Vertex &V : Dumped.slice(Loop.First, Loop.End - Loop.First))
    if (Members.insert(V->id()).second && Old.contains(V->id()))
      Queue.push_back(Old[V->id()]);
  size_t FirstSuspect = Queue.size();
  for (size_t Next = 0; Next < Queue.size(); ++Next)
    for (const Edge &E : Queue[Next]->Out)
      if (const Vertex *V = Old.lookup(E.To);
          V && !LeadsTo.contains((*V)->Name) && Seen.insert(E.To).second)
        Queue.push_back(V);
  for (const Vertex *V : reverse(drop_begin(Queue, FirstSuspect)))
    if (any_of(V->Out, [&](const Edge &E) {
          return Members.contains(E.To) || Gone.contains(E.To);
        }))
      Gone.insert((*V)->id());
  return Gone;
}

void LoopSplicer::replace(const Blocks &Kept, Revision &R) {
  LoggedFunction::BlockIds Named;
  for (const Vertex &V : F.Graph)
    Named[V->Name] = V->id();
  for (auto &B : Kept)
    Named[B->Name] = B->id();
  std::vector<Vertex> Dumped;
  Predecessors LeadsTo;
  Ids Shown;
  for (auto &B : Kept) {
    Dumped.push_back({B, F.edgesOf(*B, Named)});
    Shown.insert(B->id());
    std::string Label = F.textOf(B->Pieces[0]);
    for (StringRef Name : predecessorsOf(Label))
      LeadsTo[Name].push_back(B->id());
  }
  Ids Doubted = goneBlocks(Dumped, Shown, LeadsTo);
  std::vector<Vertex> Graph = inOrder(F.Graph, Dumped, Doubted);
  // Where a predecessor is not recognised, the edges that there were are the
  // best guess.
  if (all_of(LeadsTo.keys(), [&](StringRef N) { return Named.contains(N); }))
    set_union(Doubted, Shown);
  for (Vertex &V : Graph)
    if (!Shown.contains(V->id()))
      relink(V.Out, Doubted, LeadsTo.lookup(V->Name));
  F.replace(F.Header, std::move(Graph), R, H);
}

/// Numbers the function as LLVM would now, as far as the log tells.
void LoopSplicer::guessNumbers() {
  F.Tokens.clear();
  auto Add = [&](Token T) {
    F.Tokens.try_emplace(tokenOf(Sigil::Value, F.Tokens.size()), T);
  };
  for_each(Arguments, Add);
  for (const Vertex &V : F.Graph)
    for (unsigned I : V->Defined)
      Add(V->Tokens[I]);
}

Splice LoopSplicer::splice() && {
  Matching M(TokenMap(), Language::IR, H);
  for (auto [At, T] : enumerate(Arguments))
    M.Tokens[tokenOf(Sigil::Value, At)] = T;
  std::vector<const Block *> Old;
  for (auto At : Found)
    if (At)
      Old.push_back(F.Graph[*At].Own.get());
  M.match(Old, F.Graph, Loop.All, Found, /*Carries=*/true);
  matchOutside(M);
  Splice S;
  Blocks Kept = F.kept(Loop.All, Found, M, S.Changes, H);
  S.Header = Kept[Loop.First]->Name;
  bool Differs = false;
  for (auto [At, B, New] : enumerate(Kept, Loop.All)) {
    Differs |= B == New;
    S.IsEdited |= B == New && Loop.isMember(At);
  }
  if (Differs)
    replace(Kept, S.Changes);
  if (!S.Changes.Edits.empty()) {
    F.IsExact = false;
    F.HasGuessedEdges = true;
    guessNumbers();
  }
  for (auto [Printed, Lasting] : M.Tokens)
    if (isValue(Printed))
      F.Tokens[Printed] = Lasting;
  return S;
}

} // namespace px
