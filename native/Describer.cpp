#include "Describer.h"
#include "Parts.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfo.h"

using namespace llvm;

namespace px {
namespace {

/// Hashes a value's parts, and notices any that has a new label.
struct Inspection : Hash {
  const DenseSet<const Value *> &Relabelled;
  bool Touched = false;

  void value(const Value *V) {
    address(V);
    Touched |= Relabelled.contains(V);
  }
};

/// Introduces the metadata among a value's parts.
struct Introduction {
  Definitions &Metadata;

  void word(uint64_t) {}
  void value(const Value *) {}
  void node(const MDNode *Node) { Metadata.meet(Node); }
};

std::string edgeLabel(const Instruction &Terminator, unsigned Index) {
  if (auto *Branch = dyn_cast<BranchInst>(&Terminator))
    return Branch->isUnconditional() ? "" : Index ? "false" : "true";
  if (isa<InvokeInst>(Terminator))
    return Index ? "unwind" : "";
  auto *Switch = dyn_cast<SwitchInst>(&Terminator);
  if (!Switch)
    return "";
  if (Index == 0)
    return "default";
  const APInt &Case =
      (Switch->case_begin() + (Index - 1))->getCaseValue()->getValue();
  return toString(Case, 10, /*Signed=*/Case.getBitWidth() > 1);
}

Kind kindOf(const GlobalValue &G) {
  if (!isa<Function>(G))
    return Kind::Variable;
  return G.isDeclaration() ? Kind::Declaration : Kind::Definition;
}

/// Adds N to the delta unless the log has it already.
void offer(Node &N, Identity &Self, Delta &D) {
  N.Id = Self.Id;
  Self.Text = hashOf(N.Text);
  if (uint64_t Now = hashOf(N, Self.Text);
      std::exchange(Self.Logged, Now) != Now)
    D.add(N);
}

} // namespace

/// Some passes delete instructions and make the very same ones in their place.
/// When that is all that happened, nothing changed, and the new values take on
/// the identities of the old.
void Describer::inherit(Function &F, const Memory &Last) {
  if (Last.IsRearranged)
    return;
  SmallVector<std::pair<Instruction *, const Traits *>> New;
  for (const std::unique_ptr<BlockMemory> &B : Last.Blocks) {
    if (!B->IsDue)
      continue;
    if (B->Block->size() + 1 != B->Values.size())
      return;
    for (auto [I, Old] : zip(*B->Block, drop_begin(B->Values))) {
      const Identity *Self = Ids.find(&I);
      bool Numbered = !I.hasName() && !I.getType()->isVoidTy();
      if ((Self && Self->Id != Old.Id) ||
          Numbered != (!Old.Name && Old.Counter))
        return;
      if (!Self)
        New.emplace_back(&I, &Old);
    }
  }
  if (New.empty())
    return;

  for (auto [I, Old] : New)
    Ids.identify(*I, *Ids.find(&F), Old);
  Printer::Focus Focus(Print, &F);
  auto ReadsTheSame = [&](auto Pair) {
    Lines.print(*Pair.first, Line.Text);
    return hashOf(Line.Text) == Pair.second->Text;
  };
  if (!all_of(New, ReadsTheSame))
    for (auto [I, Old] : New)
      Ids.forget(I);
}

/// A block whose wires are intact is out of date if it names one of these.
void Describer::markUsers(ArrayRef<Value *> Relabelled, Memory &Last) {
  auto &F = cast<Function>(*Last.Global);
  BitVector Marked(F.getMaxBlockNumber());
  auto Mark = [&](const BasicBlock *Block) {
    if (Block && Block->getParent() == &F)
      Marked.set(Block->getNumber());
  };
  for (Value *V : Relabelled) {
    for (User *U : V->users())
      if (auto *I = dyn_cast<Instruction>(U))
        Mark(I->getParent());
      else
        Marked.set();
    // Its successors name a block in their labels and their phis.
    if (auto *Block = dyn_cast<BasicBlock>(V))
      for_each(successors(Block), Mark);
    if (V->isUsedByMetadata()) {
      SmallVector<DbgVariableRecord *> Records;
      findDbgUsers(V, Records);
      for (DbgVariableRecord *Record : Records)
        if (Record->getMarker() && Record->getInstruction())
          Mark(Record->getParent());
    }
  }
  for (std::unique_ptr<BlockMemory> &B : Last.Blocks)
    B->IsDue |= Marked[B->Block->getNumber()] || B->Wires.hasLooseEnds();
}

void Describer::identify(Memory &Last) {
  auto *F = dyn_cast<Function>(Last.Global);
  if (!F || F->empty())
    return;
  inherit(*F, Last);
  const Identity &Parent = *Ids.find(F);
  SmallVector<Value *, 64> Relabelled;
  auto Identify = [&](Value &V) -> Identity & {
    Identity &Self = Ids.identify(V, Parent);
    if (Ids.Relabelled.contains(&V))
      Relabelled.push_back(&V);
    return Self;
  };
  for_each(F->args(), Identify);
  for (std::unique_ptr<BlockMemory> &B : Last.Blocks) {
    if (!B->IsDue)
      continue;
    Identity &Home = Identify(*B->Block);
    Home.Home = Home.Id;
    if (B->Block->hasAddressTaken() && !B->Block->hasName())
      Print.pin(*B->Block);
    for (Instruction &I : *B->Block)
      Identify(I).Home = Home.Id;
  }
  if (!Relabelled.empty())
    markUsers(Relabelled, Last);
}

/// Whether a value must be printed again.
template <typename Visit>
bool Describer::isStale(Identity &Self, Visit VisitParts) {
  Inspection Inspect{{}, Ids.Relabelled};
  VisitParts(Inspect);
  return std::exchange(Self.Parts, Inspect.Sum) != Inspect.Sum ||
         Inspect.Touched || Everything;
}

void Describer::describe(const Instruction &I, Node &N) {
  Lines.print(I, N.Text);
  N.Links.clear();
  if (auto *Call = dyn_cast<CallBase>(&I); Call && !Call->isInlineAsm()) {
    auto *Callee = dyn_cast<GlobalValue>(Call->getCalledOperand());
    const Identity *Known = Ids.find(Callee);
    N.Links.push_back(Known ? Known->Id : 0);
  }
}

/// All but its children.
void Describer::describe(const BasicBlock &Block, Node &N) {
  N.Name = Out.intern(Ids.nameOf(Block));
  N.Text.clear();
  if (!Block.isEntryBlock() || Block.hasName()) {
    Ids.spell(Block, N.Text);
    N.Text += ':';
    const char *Separator = "  ; preds = %";
    for (const BasicBlock *From : predecessors(&Block))
      Ids.spell(*From, N.Text += std::exchange(Separator, ", %"));
  }
  N.Links.clear();
  if (const Instruction *Last = Block.getTerminator())
    for (unsigned Index = 0; Index < Last->getNumSuccessors(); ++Index)
      if (const Identity *To = Ids.find(Last->getSuccessor(Index)))
        N.Links.append({To->Id, Out.intern(edgeLabel(*Last, Index))});
}

void Describer::describe(BlockMemory &B, Delta &D) {
  const BasicBlock &Block = *B.Block;
  B.Values.resize(1);
  Label.Children.clear();
  Hash Text;
  bool LastIsStale = false;
  for (const Instruction &I : Block) {
    Identity &Inner = *Ids.find(&I);
    LastIsStale = isStale(Inner, [&](auto &S) { parts::instruction(I, S); });
    if (LastIsStale) {
      describe(I, Line);
      offer(Line, Inner, D);
    }
    Text.word(Inner.Text);
    B.Values.push_back(Inner);
    Label.Children.push_back(Inner.Id);
  }
  Identity &Self = *Ids.find(&Block);
  auto VisitParts = [&](auto &S) {
    parts::label(Block, S);
    S.word(hashOf(bytesOf<uint32_t>(Label.Children)));
  };
  if (isStale(Self, VisitParts) || LastIsStale) {
    describe(Block, Label);
    offer(Label, Self, D);
  }
  B.Values[0] = Self;
  Text.word(Self.Text);
  B.Text = Text.Sum;
  B.IsDue = false;
}

Delta Describer::describe(Memory &Last, bool Everything) {
  this->Everything = Everything;
  auto &G = cast<GlobalValue>(*Last.Global);
  Identity &Self = *Ids.find(&G);
  Last.Summary = {Self.Id, kindOf(G), Out.intern(Ids.nameOf(G)), 0,
                  uint32_t(Last.Blocks.size())};
  Last.IsRearranged = false;
  Delta D;
  Node Root;
  Hash Text;
  SmallVector<BlockMemory *> Described;
  {
    Printer::Focus Focus(Print, &G);
    if (isStale(Self, [&](auto &S) { parts::global(G, S); })) {
      Introduction Introduce{Metadata};
      parts::global(G, Introduce);
      Last.FirstLine = Print.header(G);
    }
    for (std::unique_ptr<BlockMemory> &B : Last.Blocks) {
      if (B->IsDue)
        describe(*Described.emplace_back(B.get()), D);
      Root.Children.push_back(B->Values[0].Id);
      Last.Summary.Instructions += B->Values.size() - 1;
      Text.word(B->Text);
    }
  }
  // Not sooner, since a focus lends names.
  for (BlockMemory *B : Described)
    B->Wires.lay(*B->Block);
  Root.Text = Last.FirstLine;
  offer(Root, Self, D);
  Text.word(Self.Text);
  Last.Text = Text.Sum;
  return D;
}

} // namespace px
