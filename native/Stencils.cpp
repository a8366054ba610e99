#include "Stencils.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {

static constexpr StringLiteral StandInPrefix = "passexplorer.hole.";

/// A sink for Parts.h, whose hash is the same for instructions of one shape.
struct Stencils::Shape : Hash {
  Definitions &Metadata;
  SmallVector<const Value *, 8> Values = {};
  SmallVector<uint32_t, 8> Nodes = {};
  bool IsReusable = true;

  /// The shape says which of its holes are alike.
  template <typename List, typename Item> void hole(List &Holes, Item Filling) {
    IsReusable &= Holes.size() < 32;
    size_t Index =
        IsReusable ? find(Holes, Filling) - Holes.begin() : Holes.size();
    if (Index == Holes.size())
      Holes.push_back(Filling);
    word(~Index);
  }

  void value(const Value *V) {
    if (!V || isa<ConstantData>(V))
      return address(V);
    // Any other constant may be freed, and its address given to another.
    if (!isa<Instruction, Argument, BasicBlock, GlobalValue>(V)) {
      IsReusable = false;
      return;
    }
    word(parts::at(V->getType()) + isa<GlobalValue>(V));
    if (auto *F = dyn_cast<Function>(V))
      word(F->getIntrinsicID());
    if (!V->getType()->isVoidTy())
      hole(Values, V);
  }

  void node(const MDNode *Node) {
    if (isa<DIExpression>(Node))
      return address(Node);
    hole(Nodes, Metadata.meet(Node));
  }
};

/// The names go round the symbol table, which stays as it is.
std::string Stencils::printWithStandIns(const Instruction &I, const Shape &S) {
  SmallVector<std::pair<Value *, ValueName *>, 8> Own;
  for (auto [Index, Each] : enumerate(S.Values)) {
    auto *V = const_cast<Value *>(Each);
    Own.emplace_back(V, V->getValueName());
    V->setValueName(
        &*StandIns.try_emplace((StandInPrefix + Twine(Index)).str()).first);
  }
  std::string Text = Print.instruction(I);
  for (auto [V, Name] : reverse(Own))
    V->setValueName(Name);
  return Text;
}

Stencils::Stencil Stencils::cut(const Instruction &I, Shape &S) {
  std::string Printed = printWithStandIns(I, S);
  Stencil Made;
  SmallDenseMap<uint32_t, uint32_t, 8> NodeIndices;
  for (auto [Index, Number] : enumerate(S.Nodes))
    NodeIndices[Number] = Index;
  SmallDenseSet<uint32_t, 8> NodesFound;
  bool InString = false;
  for (StringRef Rest = Printed; !Rest.empty();) {
    char Next = Rest.front();
    Made.Text += Next;
    Rest = Rest.drop_front();
    if ((InString ^= Next == '"'))
      continue;
    uint32_t N, Offset = Made.Text.size();
    StringRef After = Rest;
    if ((Next == '%' || Next == '@') && After.consume_front(StandInPrefix) &&
        !After.consumeInteger(10, N) && N < S.Values.size()) {
      Made.Holes.push_back({Offset, N, false});
      Rest = After;
    } else if (Next == '!' && !After.consumeInteger(10, N) &&
               NodeIndices.contains(N)) {
      Made.Holes.push_back({Offset, NodeIndices[N], true});
      NodesFound.insert(N);
      Rest = After;
    }
    // A comment may tell of anything, such as what a node holds.
    S.IsReusable &= Next != ';';
  }
  S.IsReusable &= NodesFound.size() == S.Nodes.size();
  return Made;
}

void Stencils::fill(const Stencil &Blank, const Shape &S,
                    std::string &Text) const {
  Text.clear();
  size_t Done = 0;
  for (const Hole &H : Blank.Holes) {
    Text.append(Blank.Text, Done, H.Offset - Done);
    Done = H.Offset;
    if (H.IsNode)
      Text += utostr(S.Nodes[H.Index]);
    else
      Ids.spell(*S.Values[H.Index], Text);
  }
  Text.append(Blank.Text, Done);
}

void Stencils::print(const Instruction &I, std::string &Text) {
  Shape S{{}, Metadata};
  // A musttail call shows whether its caller has variable arguments.
  S.word(I.getFunction()->isVarArg());
  parts::instruction(I, S);
  if (auto Entry = Known.find(S.Sum); S.IsReusable && Entry != Known.end())
    return fill(Entry->second, S, Text);
  Stencil Made = cut(I, S);
  fill(Made, S, Text);
  if (S.IsReusable)
    Known.try_emplace(S.Sum, std::move(Made));
}

} // namespace px
