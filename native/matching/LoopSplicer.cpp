#include "matching/LoopSplicer.h"

#include "matching/FlowGraph.h"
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

/// LLVM puts a block that splits an edge right after the edge's source.
void moveAfter(std::vector<Vertex> &Graph, uint32_t Moved, uint32_t Source) {
  auto Find = [&](uint32_t Id) {
    return find_if(Graph, [&](const Vertex &V) { return V->id() == Id; });
  };
  auto From = Find(Moved), To = Find(Source);
  if (From == Graph.end() || To == Graph.end())
    return;
  if (From > To)
    std::rotate(To + 1, From, From + 1);
  else
    std::rotate(From, From + 1, To + 1);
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
                         StringRef Pass, Host &H)
    : F(F), Pass(Pass), H(H), Arguments(valuesIn(F.Header.Tokens)),
      Loop(Parts, Arguments.size(), H), Found(Loop.All.size()) {
  std::optional<Partners> Sure = surePartnersOf(F.Graph, F.Tokens, Loop);
  bool MayBeRotated = Pass == "loop-rotate";
  if (!Sure || MayBeRotated)
    ByShape =
        shapeOf(F.Graph, Arguments.size(), Loop, F.Log.Spelled, MayBeRotated);
  if (ByShape)
    std::tie(Found, Rotated) = std::pair(ByShape->Found, ByShape->NewGuard);
  else
    Found =
        Sure ? *Sure : likelyPartnersOf(F.Graph, F.Tokens, Loop, F.Log.Spelled);
}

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

/// Gives the old preheader the old header's branch.
void LoopSplicer::addGuard(Vertex &V, uint32_t Preheader) const {
  const Vertex &OldHeader = F.Graph[Rotated->OldHeader];
  V.Out = OldHeader.Out;
  V.UnseenValues = Rotated->NewValues;
  V.markUnknown(Unknown::Text, Pass);
  for (Edge &E : V.Out) {
    if (E.To == F.Graph[Rotated->NewHeader]->id()) {
      E = {Preheader, E.Label};
    } else if (E.IsDoubted || Rotated->LeavesOuterLoop) {
      E.IsDoubted = true;
      V.markUnknown(Unknown::Edges, Pass);
    }
  }
}

/// Whether the new graph follows from the dump and the old graph alone, with
/// no sign of an edit outside the dump but for a rotated loop's guard.
bool LoopSplicer::fits(ArrayRef<Vertex> Graph, ArrayRef<Vertex> Dumped,
                       const Ids &Shown) const {
  DenseMap<uint32_t, unsigned> OldPosition, Position;
  for (auto [At, V] : enumerate(F.Graph))
    OldPosition[V->id()] = At;
  for (auto [At, V] : enumerate(Graph))
    Position[V->id()] = At;
  FlowGraph Flow(Graph);
  std::vector<bool> WasReached = FlowGraph(F.Graph).reachable(),
                    IsReached = Flow.reachable();
  bool HasOtherEdges = false;
  for (auto [At, V] : enumerate(Graph)) {
    auto Old = OldPosition.find(V->id());
    bool IsNew = Old == OldPosition.end();
    if (!IsReached[At] && (IsNew || WasReached[Old->second]))
      return false;
    if (!IsNew && F.Graph[Old->second].Out == V.Out)
      continue;
    HasOtherEdges = true;
    if (!Shown.contains(V->id()) && !(Rotated && Old->second == Rotated->At))
      return false;
  }
  for (const Vertex &V : Dumped) {
    std::string Label = F.textOf(V->Pieces[0]),
                End = F.textOf(V->Pieces.back());
    auto At = Position.find(V->id());
    if (At == Position.end() || successorsOf(End).size() != V.Out.size() ||
        predecessorsOf(Label).size() != Flow.Predecessors[At->second].size())
      return false;
  }
  // A new block with no name may have been taken for an old one that reads
  // alike, which hides what the pass put between them.
  if (none_of(Dumped, [](const Vertex &V) { return V->hasNumber(); }))
    return true;
  // Nor is it known which loop it is, among blocks that the log has not shown.
  auto LacksEdges = [](const Vertex &V) { return V.Lacks == Unknown::Edges; };
  if ((ByShape && !ByShape->IsSure) ||
      (any_of(F.Graph, LacksEdges) && none_of(Graph, LacksEdges)))
    return false;
  bool KeepsSurroundings =
      is_contained({"licm", "lnicm", "indvars", "loop-instsimplify",
                    "loop-idiom", "loop-rotate", "loop-reduce"},
                   Pass);
  return Pass == "loop-simplifycfg" ||
         (KeepsSurroundings && (ByShape || !HasOtherEdges));
}

/// Marks as unknown the edges of the blocks that were next to the dump's, but
/// for those that the dump tells of by name.
void LoopSplicer::doubtSurroundings(MutableArrayRef<Vertex> Graph,
                                    const Ids &Shown,
                                    const Predecessors &LeadsTo) const {
  Ids Around;
  for (ArrayRef<Vertex> Version :
       {ArrayRef<Vertex>(F.Graph), ArrayRef<Vertex>(Graph)})
    for (const Vertex &V : Version)
      if (any_of(V.Out, [&](const Edge &E) { return Shown.contains(E.To); }))
        Around.insert(V->id());
  FlowGraph Flow(F.Graph);
  std::vector<FlowGraph::Loop> Loops = Flow.loops();
  if (const FlowGraph::Loop *Old = loopOf(Loops, Loop, Found))
    for (unsigned At : Old->Members)
      for (unsigned Near :
           concat<unsigned>(Flow.Predecessors[At], Flow.Successors[At]))
        Around.insert(F.Graph[Near]->id());
  Ids Nameless;
  for (const Vertex &V : Graph)
    if (V->hasNumber())
      Nameless.insert(V->id());
  for (Vertex &V : Graph) {
    bool IsShown = Shown.contains(V->id());
    if (!IsShown && !Around.contains(V->id()))
      continue;
    bool LacksEdges =
        !IsShown ||
        successorsOf(F.textOf(V->Pieces.back())).size() != V.Out.size();
    for (Edge &E : V.Out) {
      if (IsShown)
        E.IsDoubted = !Shown.contains(E.To) && Nameless.contains(E.To);
      else
        E.IsDoubted =
            V->hasNumber() || !is_contained(LeadsTo.lookup(V->Name), E.To);
      LacksEdges |= E.IsDoubted;
    }
    if (LacksEdges)
      V.markUnknown(Unknown::Edges, Pass);
  }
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
  Ids Doubted;
  if (!ByShape)
    Doubted = goneBlocks(Dumped, Shown, LeadsTo);
  else if (ByShape->Merged)
    Doubted.insert(F.Graph[*ByShape->Merged]->id());
  std::vector<Vertex> Graph = inOrder(F.Graph, Dumped, Doubted);
  if (Rotated) {
    moveAfter(Graph, Kept[0]->id(), F.Graph[Rotated->At]->id());
    for (const Vertex &Member : ArrayRef(Dumped).take_front(Loop.End))
      for (size_t At = Loop.End; At < Dumped.size(); ++At)
        if (!Found[At] && any_of(Member.Out, [&](const Edge &E) {
              return E.To == Dumped[At]->id();
            }))
          moveAfter(Graph, Dumped[At]->id(), Member->id());
  }
  // Where a predecessor is not recognised, the old edges are kept, in doubt.
  if (all_of(LeadsTo.keys(), [&](StringRef N) { return Named.contains(N); }))
    set_union(Doubted, Shown);
  for (Vertex &V : Graph)
    if (Rotated && V.Own == F.Graph[Rotated->At].Own)
      addGuard(V, Kept[0]->id());
    else if (!Shown.contains(V->id()))
      relink(V.Out, Doubted, LeadsTo.lookup(V->Name));
  if (!fits(Graph, Dumped, Shown))
    doubtSurroundings(Graph, Shown, LeadsTo);
  F.replace(F.Header, std::move(Graph), R, H);
}

/// Numbers the function as LLVM would now, as far as the log tells.
void LoopSplicer::guessNumbers() {
  F.Tokens.clear();
  uint64_t Next = 0;
  auto Add = [&](Token T) {
    F.Tokens.try_emplace(tokenOf(Sigil::Value, Next++), T);
  };
  for_each(Arguments, Add);
  for (const Vertex &V : F.Graph) {
    for (unsigned I : V->Defined)
      Add(V->Tokens[I]);
    Next += V.UnseenValues;
  }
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
  if (ByShape)
    for (auto [Printed, Was] : ByShape->Neighbours)
      M.Tokens[Printed] = F.Graph[Was]->Tokens[0];
  matchOutside(M);
  Splice S;
  Blocks Kept = F.kept(Loop.All, Found, M, S.Changes, H);
  S.Header = Kept[Loop.First]->Name;
  bool Differs = false;
  for (auto [At, B, New] : enumerate(Kept, Loop.All)) {
    Differs |= B == New;
    S.IsEdited |= B == New && Loop.isMember(At);
  }
  for (auto At : Found)
    Differs |= At && F.Graph[*At].Lacks != Unknown::Nothing;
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
