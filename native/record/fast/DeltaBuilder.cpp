#include "record/fast/DeltaBuilder.h"
#include "record/Invariant.h"
#include "record/fast/PrintedFields.h"

using namespace llvm;

namespace px {

/// Sets Text to a block's label and its list of predecessors. An unnamed entry
/// block has no label.
void DeltaBuilder::printLabel(const BasicBlock &Block,
                              std::string &Text) const {
  Text.clear();
  if (Block.isEntryBlock() && !Block.hasName())
    return;
  Ids.spell(Block, Text);
  Text += ':';
  const char *Separator = "  ; preds = %";
  if (!Block.isEntryBlock())
    for (const BasicBlock *Predecessor : predecessors(&Block))
      Ids.spell(*Predecessor, Text += std::exchange(Separator, ", %"));
}

StringRef DeltaBuilder::textOf(const Value &V) {
  if (auto *Block = dyn_cast<BasicBlock>(&V))
    printLabel(*Block, Line.Text);
  else
    Instructions.print(cast<Instruction>(V), Line.Text);
  return Line.Text;
}

/// Logs the changed instructions and the label of a dirty block, and sets its
/// watchpoints again.
void DeltaBuilder::describe(BlockState &B) {
  const BasicBlock &Block = *B.Block;
  B.Values.resize(1);
  B.Nodes.clear();
  B.Sum = {};
  Label.Children.clear();
  bool IsTerminatorStale = false;
  for (const Instruction &I : Block) {
    Identity *Ident = Ids.find(&I);
    PX_ASSERT(Ident, "a block's values are identified before it is described");
    NodeCollector Fields(B.Nodes);
    fields::instruction(I, Fields);
    IsTerminatorStale = std::exchange(Ident->Fields, Fields.Sum) != Fields.Sum;
    if (IsTerminatorStale) {
      Line.Fingerprint = Instructions.print(I, Line.Text);
      Writer.link(I, Line);
      Writer.offer(Line, *Ident);
    }
    B.Sum.add(*Ident);
    B.Values.push_back(*Ident);
    Label.Children.push_back(Ident->Id);
  }
  Identity &Ident = *Ids.find(&Block);
  FieldHash Fields;
  fields::label(Block, Fields);
  Fields.word(hashOf(bytesOf<uint32_t>(Label.Children)));
  if (std::exchange(Ident.Fields, Fields.Sum) != Fields.Sum ||
      IsTerminatorStale) {
    printLabel(Block, Label.Text);
    Writer.link(Block, Label);
    Writer.offer(Label, Ident);
  }
  B.Values[0] = Ident;
  B.Sum.add(Ident);
  B.Sum.Instructions = Label.Children.size();
  B.IsDirty = B.IsIdentified = B.IsScanned = false;
  if (Writer.KeepsText)
    B.Watchpoints.arm(Block);
}

/// Prints a global's header into State, and notes the nodes and arguments that
/// it shows.
void DeltaBuilder::describeHeader(GlobalState &State) {
  GlobalValue &G = *State.Global;
  State.HeaderNodes.clear();
  NodeCollector Fields(State.HeaderNodes);
  fields::global(G, Fields);
  if (!Ids.Followed.omitsBodyOf(G))
    for (const MDNode *Node : State.HeaderNodes)
      Definitions.registerNode(*Node);
  State.Header = Printer.header(G);
  State.Arguments.clear();
  if (auto *F = dyn_cast<Function>(&G); F && Ids.Followed.recordsBodyOf(*F))
    for (const Argument &A : F->args())
      State.Arguments.push_back(*Ids.find(&A));
}

bool DeltaBuilder::describe(GlobalState &State) {
  GlobalValue &G = *State.Global;
  bool HasEditedComdat = false;
  if (std::exchange(State.IsHeaderDirty, false)) {
    describeHeader(State);
    HasEditedComdat = Writer.defineComdatOf(G);
  }
  Node Root;
  Root.Children.reserve(State.Blocks.size());
  Totals Sum;
  for (std::unique_ptr<BlockState> &B : State.Blocks) {
    if (B->IsDirty)
      describe(*B);
    Root.Children.push_back(B->Id);
    Sum.add(B->Sum);
  }
  Root.Text = State.Header;
  Writer.offer(Root, *Ids.find(&G));
  return Writer.finishGlobal(G, kindOf(G, Ids.Followed), Sum) ||
         HasEditedComdat;
}

} // namespace px
