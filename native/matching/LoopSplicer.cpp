#include "matching/LoopSplicer.h"

#include "matching/FlowGraph.h"
#include "matching/Syntax.h"

#include "llvm/ADT/SetOperations.h"

using namespace llvm;

namespace px {
namespace {

/// Returns the old blocks with the dumped ones merged in, and without the
/// deleted ones. A new block goes after the block above it in the dump, or else
/// before the one below it.
std::vector<Vertex> mergeInOrder(ArrayRef<Vertex> Old, ArrayRef<Vertex> Dumped,
                                 const DenseSet<uint32_t> &Deleted) {
  DenseSet<uint32_t> Known;
  for (const Vertex &V : Old)
    Known.insert(V->id());
  // For each dumped block that is not new: itself and the new blocks beside it.
  DenseMap<uint32_t, ArrayRef<Vertex>> Runs;
  size_t Start = 0;
  uint32_t Owner = 0;
  for (auto [Index, V] : enumerate(Dumped)) {
    if (Known.contains(V->id())) {
      Start = Owner ? Index : 0;
      Owner = V->id();
    }
    if (Owner)
      Runs[Owner] = Dumped.slice(Start, Index + 1 - Start);
  }
  std::vector<Vertex> Graph;
  for (const Vertex &V : Old)
    if (!Deleted.contains(V->id()))
      append_range(Graph, Runs.lookup_or(V->id(), ArrayRef(V)));
  if (!Owner)
    append_range(Graph, Dumped);
  return Graph;
}

/// Moves the block Moved to just after Source, which is where LLVM puts a block
/// that splits one of Source's edges.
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

/// Removes the edges to Doubted blocks, and makes sure that there is one to
/// each of LeadsTo.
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
                         StringRef Pass, ReaderHost &H)
    : F(F), Pass(Pass), H(H), Arguments(valuesIn(F.Header.Tokens)),
      Loop(Parts, Arguments.size(), H), PartnerOf(Loop.All.size()) {
  std::optional<Partners> Sure = surePartnersOf(F.Graph, F.Tokens, Loop);
  bool MayBeRotated = Pass == "loop-rotate";
  if (!Sure || MayBeRotated)
    ByShape = matchByShape(F.Graph, Arguments.size(), Loop, F.Log.SpelledGroups,
                           MayBeRotated);
  if (ByShape) {
    PartnerOf = ByShape->PartnerOf;
    Rotated = ByShape->NewGuard;
  } else if (Sure) {
    PartnerOf = *Sure;
  } else {
    PartnerOf = likelyPartnersOf(F.Graph, F.Tokens, Loop, F.Log.SpelledGroups);
  }
}

/// Finds the lasting tokens of the values that the dump uses but does not
/// define.
void LoopSplicer::matchOutsideValues(InstructionMatching &M) const {
  DenseSet<Token> DefinedInDump, Taken(from_range, M.Tokens.values());
  for (auto [B, Index] : zip_equal(Loop.All, PartnerOf)) {
    for (unsigned I : B->DefinedTokens)
      DefinedInDump.insert(B->Tokens[I]);
    if (Index)
      for (unsigned I : F.Graph[*Index]->DefinedTokens)
        Taken.insert(F.Graph[*Index]->Tokens[I]);
  }
  auto MapIfFree = [&](Token Printed, Token Lasting) {
    if (isValue(Printed) && isValue(Lasting) && !M.Tokens.contains(Printed) &&
        !DefinedInDump.contains(Printed) && Taken.insert(Lasting).second)
      M.Tokens[Printed] = Lasting;
  };
  auto MapIfSameMask = [&](const auto &New, const auto &Old) {
    if (New.Mask == Old.Mask)
      for (auto [Printed, Lasting] : zip(New.Tokens, Old.Tokens))
        MapIfFree(Printed, Lasting);
  };
  for (auto [B, Index] : zip_equal(Loop.All, PartnerOf))
    if (Index)
      MapIfSameMask(*B, *F.Graph[*Index].Contents);
  for (auto [New, Old] : M.Pairs)
    MapIfSameMask(*New, *Old);
  for (auto &B : Loop.All)
    for (Token T : B->Tokens)
      MapIfFree(T, F.Tokens.lookup_or(T, NoAttributes));
}

/// Returns the old blocks that lay on a path round the loop and that the dump
/// never mentions, so that the pass must have deleted them.
LoopSplicer::Ids LoopSplicer::deletedBlocks(ArrayRef<Vertex> Dumped,
                                            const Ids &Shown,
                                            const Predecessors &LeadsTo) const {
  DenseMap<uint32_t, const Vertex *> Old;
  for (const Vertex &V : F.Graph)
    Old[V->id()] = &V;
  Ids Seen = Shown, Members, Deleted;
  for (const Vertex &V : Dumped)
    for (const Edge &E : V.Out)
      Seen.insert(E.To);
  // This holds the old versions of the members, and then the unmentioned blocks
  // that they reach.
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
          return Members.contains(E.To) || Deleted.contains(E.To);
        }))
      Deleted.insert((*V)->id());
  return Deleted;
}

/// Turns the old preheader V into the rotated loop's guard, by giving it the
/// old header's branch.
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

/// Returns whether the new graph follows from the dump and the old graph alone,
/// with no sign of an edit outside the dump other than a rotated loop's guard.
bool LoopSplicer::isConsistent(ArrayRef<Vertex> Graph, ArrayRef<Vertex> Dumped,
                               const Ids &Shown) const {
  DenseMap<uint32_t, unsigned> OldPosition, Position;
  for (auto [Index, V] : enumerate(F.Graph))
    OldPosition[V->id()] = Index;
  for (auto [Index, V] : enumerate(Graph))
    Position[V->id()] = Index;
  FlowGraph Flow(Graph);
  std::vector<bool> WasReached = FlowGraph(F.Graph).reachable(),
                    IsReached = Flow.reachable();
  bool HasOtherEdges = false;
  for (auto [Index, V] : enumerate(Graph)) {
    auto Old = OldPosition.find(V->id());
    bool IsNew = Old == OldPosition.end();
    if (!IsReached[Index] && (IsNew || WasReached[Old->second]))
      return false;
    if (!IsNew && F.Graph[Old->second].Out == V.Out)
      continue;
    HasOtherEdges = true;
    if (!Shown.contains(V->id()) && !(Rotated && Old->second == Rotated->At))
      return false;
  }
  for (const Vertex &V : Dumped) {
    std::string Label = F.textOf(V->Statements[0]),
                End = F.textOf(V->Statements.back());
    auto Index = Position.find(V->id());
    if (Index == Position.end() || successorsOf(End).size() != V.Out.size() ||
        predecessorsOf(Label).size() != Flow.Predecessors[Index->second].size())
      return false;
  }
  // Names settle which block is which. But a new unnamed block may have been
  // mistaken for a similar old one, which hides what the pass put between them.
  if (none_of(Dumped, [](const Vertex &V) { return V->hasNumber(); }))
    return true;
  // It is also unsure which loop this is, if another fits as well or if it lies
  // among blocks that the log has not shown.
  auto LacksEdges = [](const Vertex &V) { return V.Missing == Unknown::Edges; };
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

/// Marks as unknown the edges of the blocks that were next to the dumped ones,
/// except for edges that the dump confirms by name.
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
  if (const FlowGraph::Loop *Old = bestMatchingLoop(Loops, Loop, PartnerOf))
    for (unsigned Index : Old->Members)
      for (unsigned Near :
           concat<unsigned>(Flow.Predecessors[Index], Flow.Successors[Index]))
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
        successorsOf(F.textOf(V->Statements.back())).size() != V.Out.size();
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

/// Builds the function's new graph from the kept blocks of the dump, and adds
/// the differences to R.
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
    std::string Label = F.textOf(B->Statements[0]);
    for (StringRef Name : predecessorsOf(Label))
      LeadsTo[Name].push_back(B->id());
  }
  Ids Doubted;
  if (!ByShape)
    Doubted = deletedBlocks(Dumped, Shown, LeadsTo);
  else if (ByShape->Merged)
    Doubted.insert(F.Graph[*ByShape->Merged]->id());
  std::vector<Vertex> Graph = mergeInOrder(F.Graph, Dumped, Doubted);
  if (Rotated) {
    moveAfter(Graph, Kept[0]->id(), F.Graph[Rotated->At]->id());
    for (const Vertex &Member : ArrayRef(Dumped).take_front(Loop.End))
      for (size_t Index = Loop.End; Index < Dumped.size(); ++Index)
        if (!PartnerOf[Index] && any_of(Member.Out, [&](const Edge &E) {
              return E.To == Dumped[Index]->id();
            }))
          moveAfter(Graph, Dumped[Index]->id(), Member->id());
  }
  // If some predecessor is not recognised, keep the old edges, though in doubt.
  if (all_of(LeadsTo.keys(), [&](StringRef N) { return Named.contains(N); }))
    set_union(Doubted, Shown);
  for (Vertex &V : Graph)
    if (Rotated && V.Contents == F.Graph[Rotated->At].Contents)
      addGuard(V, Kept[0]->id());
    else if (!Shown.contains(V->id()))
      relink(V.Out, Doubted, LeadsTo.lookup(V->Name));
  if (!isConsistent(Graph, Dumped, Shown))
    doubtSurroundings(Graph, Shown, LeadsTo);
  F.replace(F.Header, std::move(Graph), R, H);
}

/// Predicts the numbers that LLVM would now print for the function's values, as
/// far as the log tells.
void LoopSplicer::predictNumbers() {
  F.Tokens.clear();
  uint64_t Next = 0;
  auto Add = [&](Token T) {
    F.Tokens.try_emplace(tokenOf(Sigil::Value, Next++), T);
  };
  for_each(Arguments, Add);
  for (const Vertex &V : F.Graph) {
    for (unsigned I : V->DefinedTokens)
      Add(V->Tokens[I]);
    Next += V.UnseenValues;
  }
}

SpliceResult LoopSplicer::splice() && {
  InstructionMatching M(TokenMap(), Language::IR, H);
  for (auto [Index, T] : enumerate(Arguments))
    M.Tokens[tokenOf(Sigil::Value, Index)] = T;
  std::vector<const Block *> Old;
  for (auto Index : PartnerOf)
    if (Index)
      Old.push_back(F.Graph[*Index].Contents.get());
  M.match(Old, F.Graph, Loop.All, PartnerOf, /*CarriesAttachments=*/true);
  if (ByShape)
    for (auto [Printed, OldIndex] : ByShape->Neighbours)
      M.Tokens[Printed] = F.Graph[OldIndex]->Tokens[0];
  matchOutsideValues(M);
  SpliceResult S;
  Blocks Kept = F.keepBlocks(Loop.All, PartnerOf, M, S.Changes, H);
  S.Header = Kept[Loop.First]->Name;
  bool Differs = false;
  for (auto [Index, B, New] : enumerate(Kept, Loop.All)) {
    Differs |= B == New;
    S.IsEdited |= B == New && Loop.isMember(Index);
  }
  for (auto Index : PartnerOf)
    Differs |= Index && F.Graph[*Index].Missing != Unknown::Nothing;
  if (Differs)
    replace(Kept, S.Changes);
  if (!S.Changes.Edits.empty()) {
    F.IsExact = false;
    F.HasGuessedEdges = true;
    predictNumbers();
  }
  for (auto [Printed, Lasting] : M.Tokens)
    if (isValue(Printed))
      F.Tokens[Printed] = Lasting;
  return S;
}

} // namespace px
