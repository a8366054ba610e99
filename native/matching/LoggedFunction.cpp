#include "matching/LoggedFunction.h"

#include "matching/BlockMatching.h"
#include "matching/FlowGraph.h"
#include "matching/Syntax.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {
namespace {

Piece pieceOf(const Masked &Line) {
  Piece P;
  P.Mask = Line.Mask;
  P.Tokens = Line.Tokens;
  return P;
}

std::vector<const Block *> blocksIn(ArrayRef<Vertex> Graph) {
  std::vector<const Block *> Found;
  for (const Vertex &V : Graph)
    Found.push_back(V.Own.get());
  return Found;
}

/// The type of each argument that has a number.
SmallVector<Key> argumentTypes(const Masked &Header) {
  SmallVector<Key> Types;
  SmallVector<StringRef> Fronts;
  StringRef(Header.Mask).split(Fronts, Hole);
  for (auto [T, Front] : zip(Header.Tokens, Fronts))
    if (isValue(T))
      Types.push_back(
          keyOf(getToken(Front.substr(Front.find_last_of(",(") + 1)).first));
  return Types;
}

bool haveSameMembers(const Block &A, const Block &B) {
  return llvm::equal(A.Pieces, B.Pieces, [](const Piece &X, const Piece &Y) {
    return X.Id == Y.Id;
  });
}

/// Makes edits of the findings. An edit of the same node is the later.
void mergeFindings(Revision &R) {
  MapVector<uint32_t, DumpNode> Merged;
  for (DumpNode &N : concat<DumpNode>(R.Findings, R.Edits))
    Merged[N.Id] = std::move(N);
  R = {};
  for (auto &[Id, N] : Merged)
    R.Edits.push_back(std::move(N));
}

} // namespace

std::pair<size_t, size_t> LoggedFunction::size() const {
  size_t Instructions = 0;
  for (const Vertex &V : Graph)
    Instructions += V->Size;
  return {Instructions, Graph.size()};
}

Revision LoggedFunction::read(StringRef FirstLine, StringRef Body,
                              Definitions *Dump, StringRef Name, Host &H) {
  Masked NewHeader(FirstLine, Language::IR);
  Blocks New = blocksOf(Body, valuesIn(NewHeader.Tokens).size());
  TokenMap Known(Tokens.size());
  if (Dump) {
    std::vector<Token> Every = NewHeader.Tokens;
    for (auto &B : New)
      append_range(Every, B->Tokens);
    Known = Dump->resolve(Every, Name);
  }
  Matching M(std::move(Known), Language::IR, H);
  matchArguments(NewHeader, M, H);
  Partners Found = partnersOf(Graph, New, Language::IR, H);
  M.match(blocksIn(Graph), Graph, New, Found, /*Carries=*/!Dump);
  M.carryAttachments(pieceOf(Header), pieceOf(NewHeader));
  Revision R = revise(std::move(NewHeader), std::move(New), Found, M, H);
  if (IsExact && Dump)
    mergeFindings(R);
  IsExact = Dump || (IsExact && R.Edits.empty());
  return R;
}

Revision LoggedFunction::readMachineCode(StringRef FirstLine, StringRef Body,
                                         bool SharesNumbers, Host &H) {
  Blocks New = machineBlocksOf(Body);
  // The IR stays as it is behind the machine code, and so do its numbers.
  Matching M(isMachineCode() || SharesNumbers ? std::move(Tokens) : TokenMap(),
             Language::Machine, H);
  Partners Found(New.size());
  if (isMachineCode()) {
    Found = partnersOf(Graph, New, L, H);
    M.match(blocksIn(Graph), Graph, New, Found, /*Carries=*/true);
  } else {
    StringMap<const Piece *> Labels;
    for (const Vertex &V : Graph)
      Labels[V->Name] = &V->Pieces[0];
    for (auto &B : New) {
      B->split(Language::Machine, H);
      std::string Origin = H.operand(machineLabelOf(B->Mask).Origin);
      // Only the first that is made of a block goes on as that block.
      if (auto *Was = std::exchange(Labels[lastingName(Origin, M.Tokens)], {}))
        M.Pairs[&B->Pieces[0]] = Was;
    }
  }
  L = Language::Machine;
  return revise(Masked(FirstLine, L), std::move(New), Found, M, H);
}

Revision LoggedFunction::loseLoop(StringRef LoopHeader, StringRef Pass,
                                  Host &H) {
  FlowGraph Flow(Graph);
  std::vector<FlowGraph::Loop> Loops = Flow.loops();
  auto IsOther = [&](const FlowGraph::Loop &L) {
    return Graph[L.Header]->Name != LoopHeader;
  };
  if (!all_of(Loops, IsOther))
    erase_if(Loops, IsOther);
  std::vector<Vertex> NewGraph = Graph;
  for (FlowGraph::Loop &L : Loops) {
    for (unsigned At : to_vector(L.Members))
      L.Members.insert_range(Flow.Successors[At]);
    L.Members.insert_range(Flow.Predecessors[L.Header]);
    for (unsigned At : L.Members) {
      NewGraph[At].markUnknown(Unknown::Edges, Pass);
      for (Edge &E : NewGraph[At].Out)
        E.IsDoubted = true;
    }
  }
  Revision R;
  replace(Header, std::move(NewGraph), R, H);
  IsExact = false;
  HasGuessedEdges = true;
  return R;
}

std::string LoggedFunction::textOf(const Piece &P) const {
  return filled(P.Mask, P.Tokens, Log.Spelled);
}

void LoggedFunction::matchArguments(const Masked &NewHeader, Matching &M,
                                    Host &H) const {
  auto Was = valuesIn(Header.Tokens), Now = valuesIn(NewHeader.Tokens);
  if (Was.size() == Now.size()) {
    for (auto [Printed, Lasting] : zip(Now, Was))
      M.Tokens[Printed] = Lasting;
    return;
  }
  for (auto [I, J] : common(argumentTypes(Header), argumentTypes(NewHeader),
                            [&] { H.tick(); }))
    M.Tokens[Now[J]] = Was[I];
}

/// Puts lasting tokens in the place of printed ones. One that is new to
/// `Known` is added.
void LoggedFunction::makeLasting(MutableArrayRef<Token> Printed,
                                 TokenMap &Known) {
  for (Token &T : Printed) {
    auto [Own, IsNew] = Known.try_emplace(T, T);
    if (IsNew && sigilOf(T) == Sigil::QuotedGroup)
      Own->second = NoWords;
    else if (IsNew && !isValue(T))
      Own->second = Log.freshToken(sigilOf(T));
    else if (isValue(T) && (KeepsNumbers || (IsNew && Graph.empty()))) {
      Own->second = T;
      NextValue = std::max(NextValue, numberOf(T) + 1);
    } else if (IsNew)
      Own->second = tokenOf(Sigil::Value, NextValue++);
    T = Own->second;
  }
}

DumpNode LoggedFunction::instructionNode(const Piece &P, Host &H) const {
  DumpNode N{P.Id, 0, {}, {}, textOf(P)};
  if (std::optional<StringRef> Callee = calleeOf(N.Text, L))
    N.Links.push_back(Callee->empty() ? 0 : H.callee(*Callee));
  return N;
}

DumpNode LoggedFunction::labelNode(const Vertex &V, bool IsFirst,
                                   Host &H) const {
  DumpNode N{V->id(), 0, {}, {}, textOf(V->Pieces[0])};
  if (!isMachineCode())
    N.Text.erase(0, IsFirst && V->hasNumber() ? std::string::npos : 1);
  // passexplorer/ir/listing.py knows these comments.
  if (V.Lacks != Unknown::Nothing)
    N.Text += (Twine(N.Text.empty() ? "" : "\n") + "  ; Not in the log: " +
               (V.Lacks == Unknown::Text ? "this block's text"
                                         : "where this block leads") +
               " after " + V.EditedBy)
                  .str();
  for (const Edge &E : V.Out)
    if (!E.IsDoubted)
      N.Links.append({E.To, H.string(E.Label)});
  N.Name = isMachineCode() ? H.string(V->Name) : H.name(V->Name);
  for (const Piece &P : drop_begin(V->Pieces))
    N.Children.push_back(P.Id);
  return N;
}

DumpNode LoggedFunction::rootNode(const Masked &Line,
                                  ArrayRef<Vertex> Members) const {
  DumpNode N{Id, 0, {}, {}, textOf(pieceOf(Line))};
  for (const Vertex &V : Members)
    N.Children.push_back(V->id());
  return N;
}

/// Gives a new block's pieces their ids. It has its lasting tokens already.
void LoggedFunction::keep(Block &B, const Block *Partner, const Matching &M,
                          Revision &R, Host &H) {
  B.split(L, H);
  bool IsAlike = Partner && Partner->Mask == B.Mask &&
                 Partner->Pieces.size() == B.Pieces.size();
  for (auto [At, P] : enumerate(B.Pieces)) {
    const Piece *Was = IsAlike ? &Partner->Pieces[At] : M.Pairs.lookup(&P);
    P.Id = Was ? Was->Id : Log.freshId();
    bool IsSame = Was && Was->Mask == P.Mask;
    if (At == 0 || (IsSame && Was->Tokens == P.Tokens))
      continue;
    bool IsFinding = IsSame && valuesIn(Was->Tokens) == valuesIn(P.Tokens);
    (IsFinding ? R.Findings : R.Edits).push_back(instructionNode(P, H));
  }
  B.Name = isMachineCode() ? machineLabelOf(B.Mask).Name.str() : B.operand();
}

/// What to keep for each new block: its partner, if that reads the same, or
/// else itself.
Blocks LoggedFunction::kept(Blocks New, const Partners &Found, Matching &M,
                            Revision &R, Host &H) {
  Blocks Kept = New;
  for (auto [B, At] : zip_equal(Kept, Found)) {
    makeLasting(B->Tokens, M.Tokens);
    const Block *Partner = At ? Graph[*At].Own.get() : nullptr;
    if (Partner && Partner->Tokens == B->Tokens && Partner->Mask == B->Mask)
      B = Graph[*At].Own;
    else
      keep(*B, Partner, M, R, H);
  }
  return Kept;
}

Edges LoggedFunction::edgesOf(const Block &B, const BlockIds &Ids) const {
  std::string Text = textOf(isMachineCode() ? B.Pieces[0] : B.Pieces.back());
  Edges Out;
  for (auto [Name, Label] :
       isMachineCode() ? machineSuccessorsOf(Text) : successorsOf(Text))
    if (uint32_t To = Ids.lookup(Name))
      Out.push_back({To, Label.str()});
  return Out;
}

/// Takes these for its parts, and adds the labels and the root that differ.
void LoggedFunction::replace(Masked NewHeader, std::vector<Vertex> NewGraph,
                             Revision &R, Host &H) {
  DenseMap<uint32_t, const Vertex *> Old(Graph.size());
  for (const Vertex &V : Graph)
    Old[V->id()] = &V;
  SmallVector<const Vertex *> Confirmed;
  for (const Vertex &V : NewGraph) {
    const Vertex *Was = Old.lookup(V->id());
    if (Was && Was->Own == V.Own && Was->Lacks != Unknown::Nothing &&
        V.Lacks == Unknown::Nothing)
      Confirmed.push_back(&V);
    else if (!Was || Was->Out != V.Out || Was->Lacks != V.Lacks ||
             (Was->Own != V.Own &&
              ((*Was)->Pieces[0].Mask != V->Pieces[0].Mask ||
               (*Was)->Pieces[0].Tokens != V->Pieces[0].Tokens ||
               !haveSameMembers(*Was->Own, *V.Own))))
      R.Edits.push_back(labelNode(V, &V == &NewGraph[0], H));
  }
  bool IsSame = Header.Mask == NewHeader.Mask &&
                valuesIn(Header.Tokens) == valuesIn(NewHeader.Tokens);
  if (IsSame && Header.Tokens != NewHeader.Tokens)
    R.Findings.push_back(rootNode(NewHeader, Graph));
  if (!IsSame || !llvm::equal(Graph, NewGraph, [](auto &A, auto &B) {
        return A->id() == B->id();
      }))
    R.Edits.push_back(rootNode(NewHeader, NewGraph));
  // To learn that a block is as it was is no change of the pass's.
  Nodes &Labels = R.Edits.empty() ? R.Findings : R.Edits;
  for (const Vertex *V : Confirmed)
    Labels.push_back(labelNode(*V, V == &NewGraph[0], H));
  Header = std::move(NewHeader);
  Graph = std::move(NewGraph);
}

Revision LoggedFunction::revise(Masked NewHeader, Blocks New,
                                const Partners &Found, Matching &M, Host &H) {
  Revision R;
  makeLasting(NewHeader.Tokens, M.Tokens);
  Blocks Kept = kept(std::move(New), Found, M, R, H);
  Tokens = std::move(M.Tokens);
  bool IsDoubted = std::exchange(HasGuessedEdges, false);
  if (!IsDoubted && Header.Mask == NewHeader.Mask &&
      Header.Tokens == NewHeader.Tokens &&
      llvm::equal(Kept, Graph, [](auto &B, auto &V) { return B == V.Own; }))
    return R;
  BlockIds Ids(Kept.size());
  for (auto &B : Kept)
    Ids[isMachineCode() ? machineLabelOf(B->Mask).Number : B->Name] = B->id();
  std::vector<Vertex> NewGraph;
  NewGraph.reserve(Kept.size());
  for (auto [B, At] : zip_equal(Kept, Found)) {
    // When machine blocks are numbered anew, the same text may name another.
    bool Stays = At && B == Graph[*At].Own && !IsDoubted && !isMachineCode();
    NewGraph.push_back({B, Stays ? Graph[*At].Out : edgesOf(*B, Ids)});
  }
  replace(std::move(NewHeader), std::move(NewGraph), R, H);
  return R;
}

} // namespace px
