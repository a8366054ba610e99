#include "matching/LoggedFunction.h"

#include "matching/BlockMatching.h"
#include "matching/FlowGraph.h"
#include "matching/Syntax.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {
namespace {

/// Returns a Statement that views a whole line.
Statement statementOf(const MaskedText &Line) {
  Statement Stmt;
  Stmt.Mask = Line.Mask;
  Stmt.Tokens = Line.Tokens;
  return Stmt;
}

std::vector<const Block *> blocksIn(ArrayRef<Vertex> Graph) {
  std::vector<const Block *> Result;
  for (const Vertex &V : Graph)
    Result.push_back(V.Contents.get());
  return Result;
}

/// Returns a key for the type of each unnamed argument in a function's first
/// line.
SmallVector<Key> argumentTypes(const MaskedText &Header) {
  SmallVector<Key> Types;
  SmallVector<StringRef> Fronts;
  StringRef(Header.Mask).split(Fronts, Hole);
  for (auto [T, Front] : zip(Header.Tokens, Fronts))
    if (isValue(T))
      Types.push_back(
          keyOf(getToken(Front.substr(Front.find_last_of(",(") + 1)).first));
  return Types;
}

/// Returns whether two blocks hold the same statements, by id, in the same
/// order.
bool haveSameStatements(const Block &A, const Block &B) {
  return llvm::equal(
      A.Statements, B.Statements,
      [](const Statement &X, const Statement &Y) { return X.Id == Y.Id; });
}

/// Turns a revision's findings into edits. Where a node has both, the edit
/// wins.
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
                              Definitions *Dump, StringRef Name,
                              ReaderHost &H) {
  MaskedText NewHeader(FirstLine, Language::IR);
  Blocks New = blocksOf(Body, valuesIn(NewHeader.Tokens).size());
  TokenMap Known(Tokens.size());
  if (Dump) {
    std::vector<Token> AllTokens = NewHeader.Tokens;
    for (auto &B : New)
      append_range(AllTokens, B->Tokens);
    Known = Dump->resolve(AllTokens, Name);
  }
  InstructionMatching M(std::move(Known), Language::IR, H);
  matchArguments(NewHeader, M, H);
  Partners PartnerOf = partnersOf(Graph, New, Language::IR, H);
  M.match(blocksIn(Graph), Graph, New, PartnerOf, /*CarriesAttachments=*/!Dump);
  M.carryAttachments(statementOf(Header), statementOf(NewHeader));
  Revision R = applyDump(std::move(NewHeader), std::move(New), PartnerOf, M, H);
  if (IsExact && Dump)
    mergeFindings(R);
  IsExact = Dump || (IsExact && R.Edits.empty());
  return R;
}

Revision LoggedFunction::readMachineCode(StringRef FirstLine, StringRef Body,
                                         bool SharesNumbers, ReaderHost &H) {
  Blocks New = machineBlocksOf(Body);
  // The IR does not change behind the machine code, so its numbers stay valid.
  InstructionMatching M(isMachineCode() || SharesNumbers ? std::move(Tokens)
                                                         : TokenMap(),
                        Language::Machine, H);
  Partners PartnerOf(New.size());
  if (isMachineCode()) {
    PartnerOf = partnersOf(Graph, New, L, H);
    M.match(blocksIn(Graph), Graph, New, PartnerOf,
            /*CarriesAttachments=*/true);
  } else {
    StringMap<const Statement *> Labels;
    for (const Vertex &V : Graph)
      Labels[V->Name] = &V->Statements[0];
    for (auto &B : New) {
      B->split(Language::Machine, H);
      std::string Origin = H.operand(machineLabelOf(B->Mask).Origin);
      // Only the first machine block made from an IR block takes its identity.
      if (auto *Previous =
              std::exchange(Labels[lastingName(Origin, M.Tokens)], {}))
        M.Pairs[&B->Statements[0]] = Previous;
    }
  }
  L = Language::Machine;
  return applyDump(MaskedText(FirstLine, L), std::move(New), PartnerOf, M, H);
}

Revision LoggedFunction::loseLoop(StringRef LoopHeader, StringRef Pass,
                                  ReaderHost &H) {
  FlowGraph Flow(Graph);
  std::vector<FlowGraph::Loop> Loops = Flow.loops();
  auto IsOther = [&](const FlowGraph::Loop &L) {
    return Graph[L.Header]->Name != LoopHeader;
  };
  if (!all_of(Loops, IsOther))
    erase_if(Loops, IsOther);
  std::vector<Vertex> NewGraph = Graph;
  for (FlowGraph::Loop &L : Loops) {
    for (unsigned Index : to_vector(L.Members))
      L.Members.insert_range(Flow.Successors[Index]);
    L.Members.insert_range(Flow.Predecessors[L.Header]);
    for (unsigned Index : L.Members) {
      NewGraph[Index].markUnknown(Unknown::Edges, Pass);
      for (Edge &E : NewGraph[Index].Out)
        E.IsDoubted = true;
    }
  }
  Revision R;
  replace(Header, std::move(NewGraph), R, H);
  IsExact = false;
  HasGuessedEdges = true;
  return R;
}

std::string LoggedFunction::textOf(const Statement &Stmt) const {
  return fillMask(Stmt.Mask, Stmt.Tokens, Log.SpelledGroups);
}

/// Maps the unnamed arguments to the old ones: by position if their number is
/// the same, and otherwise by their types.
void LoggedFunction::matchArguments(const MaskedText &NewHeader,
                                    InstructionMatching &M,
                                    ReaderHost &H) const {
  auto OldArguments = valuesIn(Header.Tokens),
       NewArguments = valuesIn(NewHeader.Tokens);
  if (OldArguments.size() == NewArguments.size()) {
    for (auto [Printed, Lasting] : zip(NewArguments, OldArguments))
      M.Tokens[Printed] = Lasting;
    return;
  }
  for (auto [I, J] : commonSubsequence(
           argumentTypes(Header), argumentTypes(NewHeader), [&] { H.tick(); }))
    M.Tokens[NewArguments[J]] = OldArguments[I];
}

/// Replaces printed tokens with lasting ones. A token that Known lacks is given
/// a lasting token, which is added to Known.
void LoggedFunction::makeLasting(MutableArrayRef<Token> Printed,
                                 TokenMap &Known) {
  for (Token &T : Printed) {
    auto [Entry, IsNew] = Known.try_emplace(T, T);
    if (IsNew && sigilOf(T) == Sigil::QuotedGroup)
      Entry->second = NoAttributes;
    else if (IsNew && !isValue(T))
      Entry->second = Log.freshToken(sigilOf(T));
    else if (isValue(T) && (KeepsNumbers || (IsNew && Graph.empty()))) {
      Entry->second = T;
      NextValue = std::max(NextValue, numberOf(T) + 1);
    } else if (IsNew)
      Entry->second = tokenOf(Sigil::Value, NextValue++);
    T = Entry->second;
  }
}

/// Returns the node to record for an instruction, linked to its callee if it is
/// a call.
DumpNode LoggedFunction::instructionNode(const Statement &Stmt,
                                         ReaderHost &H) const {
  DumpNode N{Stmt.Id, 0, {}, {}, textOf(Stmt)};
  if (std::optional<StringRef> Callee = calleeOf(N.Text, L))
    N.Links.push_back(Callee->empty() ? 0 : H.callee(*Callee));
  return N;
}

/// Returns the node to record for a block: its label, edges and instructions.
DumpNode LoggedFunction::labelNode(const Vertex &V, bool IsFirst,
                                   ReaderHost &H) const {
  DumpNode N{V->id(), 0, {}, {}, textOf(V->Statements[0])};
  if (!isMachineCode())
    N.Text.erase(0, IsFirst && V->hasNumber() ? std::string::npos : 1);
  // passexplorer/ir/listing.py recognises these comments by their wording.
  if (V.Missing != Unknown::Nothing)
    N.Text += (Twine(N.Text.empty() ? "" : "\n") + "  ; Not in the log: " +
               (V.Missing == Unknown::Text ? "this block's text"
                                           : "where this block leads") +
               " after " + V.EditedBy)
                  .str();
  for (const Edge &E : V.Out)
    if (!E.IsDoubted)
      N.Links.append({E.To, H.string(E.Label)});
  N.Name = isMachineCode() ? H.string(V->Name) : H.name(V->Name);
  for (const Statement &Stmt : drop_begin(V->Statements))
    N.Children.push_back(Stmt.Id);
  return N;
}

/// Returns the node to record for the function: its first line and its blocks.
DumpNode LoggedFunction::rootNode(const MaskedText &Line,
                                  ArrayRef<Vertex> Members) const {
  DumpNode N{Id, 0, {}, {}, textOf(statementOf(Line))};
  for (const Vertex &V : Members)
    N.Children.push_back(V->id());
  return N;
}

/// Gives ids to the statements of a new or changed block, and adds its changed
/// instructions to R. The block must already have lasting tokens.
void LoggedFunction::keepNewBlock(Block &B, const Block *Partner,
                                  const InstructionMatching &M, Revision &R,
                                  ReaderHost &H) {
  B.split(L, H);
  bool IsAlike = Partner && Partner->Mask == B.Mask &&
                 Partner->Statements.size() == B.Statements.size();
  for (auto [Index, Stmt] : enumerate(B.Statements)) {
    const Statement *Previous =
        IsAlike ? &Partner->Statements[Index] : M.Pairs.lookup(&Stmt);
    Stmt.Id = Previous ? Previous->Id : Log.freshId();
    bool IsSame = Previous && Previous->Mask == Stmt.Mask;
    if (Index == 0 || (IsSame && Previous->Tokens == Stmt.Tokens))
      continue;
    bool IsFinding =
        IsSame && valuesIn(Previous->Tokens) == valuesIn(Stmt.Tokens);
    (IsFinding ? R.Findings : R.Edits).push_back(instructionNode(Stmt, H));
  }
  B.Name = isMachineCode() ? machineLabelOf(B.Mask).Name.str() : B.operand();
}

/// Returns the block to keep for each of New: its partner if that has the same
/// text, and otherwise the new block itself. Adds changed instructions to R.
Blocks LoggedFunction::keepBlocks(Blocks New, const Partners &PartnerOf,
                                  InstructionMatching &M, Revision &R,
                                  ReaderHost &H) {
  Blocks Kept = New;
  for (auto [B, Index] : zip_equal(Kept, PartnerOf)) {
    makeLasting(B->Tokens, M.Tokens);
    const Block *Partner = Index ? Graph[*Index].Contents.get() : nullptr;
    if (Partner && Partner->Tokens == B->Tokens && Partner->Mask == B->Mask)
      B = Graph[*Index].Contents;
    else
      keepNewBlock(*B, Partner, M, R, H);
  }
  return Kept;
}

/// Returns the edges that a block's text names, omitting those to blocks that
/// Ids lacks.
Edges LoggedFunction::edgesOf(const Block &B, const BlockIds &Ids) const {
  std::string Text =
      textOf(isMachineCode() ? B.Statements[0] : B.Statements.back());
  Edges Out;
  for (auto [Name, Label] :
       isMachineCode() ? machineSuccessorsOf(Text) : successorsOf(Text))
    if (uint32_t To = Ids.lookup(Name))
      Out.push_back({To, Label.str()});
  return Out;
}

/// Replaces the function's header and graph, and adds to R the labels and the
/// root node that differ.
void LoggedFunction::replace(MaskedText NewHeader, std::vector<Vertex> NewGraph,
                             Revision &R, ReaderHost &H) {
  DenseMap<uint32_t, const Vertex *> Old(Graph.size());
  for (const Vertex &V : Graph)
    Old[V->id()] = &V;
  SmallVector<const Vertex *> Confirmed;
  for (const Vertex &V : NewGraph) {
    const Vertex *Previous = Old.lookup(V->id());
    if (Previous && Previous->Contents == V.Contents &&
        Previous->Missing != Unknown::Nothing && V.Missing == Unknown::Nothing)
      Confirmed.push_back(&V);
    else if (!Previous || Previous->Out != V.Out ||
             Previous->Missing != V.Missing ||
             (Previous->Contents != V.Contents &&
              ((*Previous)->Statements[0].Mask != V->Statements[0].Mask ||
               (*Previous)->Statements[0].Tokens != V->Statements[0].Tokens ||
               !haveSameStatements(*Previous->Contents, *V.Contents))))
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
  // Learning that a block is unchanged is not by itself an edit of the pass's.
  Nodes &Labels = R.Edits.empty() ? R.Findings : R.Edits;
  for (const Vertex *V : Confirmed)
    Labels.push_back(labelNode(*V, V == &NewGraph[0], H));
  Header = std::move(NewHeader);
  Graph = std::move(NewGraph);
}

/// Makes a matched dump the function's current state, and returns what changed.
Revision LoggedFunction::applyDump(MaskedText NewHeader, Blocks New,
                                   const Partners &PartnerOf,
                                   InstructionMatching &M, ReaderHost &H) {
  Revision R;
  makeLasting(NewHeader.Tokens, M.Tokens);
  Blocks Kept = keepBlocks(std::move(New), PartnerOf, M, R, H);
  Tokens = std::move(M.Tokens);
  bool IsDoubted = std::exchange(HasGuessedEdges, false);
  if (!IsDoubted && Header.Mask == NewHeader.Mask &&
      Header.Tokens == NewHeader.Tokens &&
      llvm::equal(Kept, Graph,
                  [](auto &B, auto &V) { return B == V.Contents; }))
    return R;
  BlockIds Ids(Kept.size());
  for (auto &B : Kept)
    Ids[isMachineCode() ? machineLabelOf(B->Mask).Number : B->Name] = B->id();
  std::vector<Vertex> NewGraph;
  NewGraph.reserve(Kept.size());
  for (auto [B, Index] : zip_equal(Kept, PartnerOf)) {
    // Machine blocks get renumbered, so the same text may name another block.
    bool KeepsEdges =
        Index && B == Graph[*Index].Contents && !IsDoubted && !isMachineCode();
    NewGraph.push_back({B, KeepsEdges ? Graph[*Index].Out : edgesOf(*B, Ids)});
  }
  replace(std::move(NewHeader), std::move(NewGraph), R, H);
  return R;
}

} // namespace px
