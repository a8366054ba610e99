#include "Describer.h"
#include "Parts.h"

#include "llvm/ADT/StringExtras.h"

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
void offer(Node &&N, Identity &Self, Delta &D) {
  N.Id = Self.Id;
  Self.Text = hashOf(N.Text);
  if (uint64_t Now = hashOf(N); std::exchange(Self.Logged, Now) != Now)
    D.add(N);
}

} // namespace

std::vector<Value *> valuesIn(GlobalValue &G) {
  std::vector<Value *> Values;
  auto *F = dyn_cast<Function>(&G);
  if (!F || F->empty())
    return Values;
  for (Argument &A : F->args())
    Values.push_back(&A);
  for (BasicBlock &Block : *F) {
    Values.push_back(&Block);
    for (Instruction &I : Block)
      Values.push_back(&I);
  }
  return Values;
}

/// Some passes delete instructions and make the very same ones in their place.
/// When that is all that happened, nothing changed, and the new values take on
/// the identities of the old.
void Describer::inherit(GlobalValue &G, const Memory &Last,
                        ArrayRef<Value *> Values) {
  if (Values.size() != Last.Values.size())
    return;
  SmallVector<unsigned> New;
  for (auto [Index, V, Old] : enumerate(Values, Last.Values)) {
    const Identity *Self = Ids.find(V);
    bool Numbered = !V->hasName() && !V->getType()->isVoidTy();
    if ((Self ? Self->Id != Old.Id : !isa<Instruction>(V)) ||
        Numbered != (!Old.Name && Old.Counter))
      return;
    if (!Self)
      New.push_back(Index);
  }
  if (New.empty())
    return;

  for (unsigned Index : New)
    Ids.identify(*Values[Index], *Ids.find(&G), &Last.Values[Index]);
  Printer::Focus Focus(Print, &G);
  auto ReadsTheSame = [&](unsigned Index) {
    auto &I = cast<Instruction>(*Values[Index]);
    Introduction Introduce{Metadata};
    parts::instruction(I, Introduce);
    return hashOf(Print.instruction(I)) == Last.Values[Index].Text;
  };
  if (!all_of(New, ReadsTheSame))
    for (unsigned Index : New)
      Ids.forget(Values[Index]);
}

void Describer::identify(GlobalValue &G, Memory &Last) {
  std::vector<Value *> Values = valuesIn(G);
  inherit(G, Last, Values);
  const Identity &Parent = *Ids.find(&G);
  for (Value *V : Values) {
    Ids.identify(*V, Parent);
    if (auto *Block = dyn_cast<BasicBlock>(V);
        Block && Block->hasAddressTaken() && !Block->hasName())
      Print.pin(*Block);
  }
}

/// Whether a value must be printed again. If so, it is ready to be.
template <typename Visit>
bool Describer::isStale(Identity &Self, Visit VisitParts) {
  Inspection Inspect{{}, Ids.Relabelled};
  VisitParts(Inspect);
  if (std::exchange(Self.Parts, Inspect.Sum) == Inspect.Sum &&
      !Inspect.Touched && !Everything)
    return false;
  Introduction Introduce{Metadata};
  VisitParts(Introduce);
  return true;
}

Node Describer::describe(const Instruction &I) {
  Node N;
  N.Text = Print.instruction(I);
  if (auto *Call = dyn_cast<CallBase>(&I); Call && !Call->isInlineAsm()) {
    auto *Callee = dyn_cast<GlobalValue>(Call->getCalledOperand());
    const Identity *Known = Ids.find(Callee);
    N.Links.push_back(Known ? Known->Id : 0);
  }
  return N;
}

Node Describer::describe(const BasicBlock &Block) {
  Node N;
  N.Name = Out.intern(Ids.nameOf(Block));
  N.Text = Print.label(Block);
  for (const Instruction &I : Block)
    N.Children.push_back(Ids.find(&I)->Id);
  if (const Instruction *Last = Block.getTerminator())
    for (unsigned Index = 0; Index < Last->getNumSuccessors(); ++Index)
      if (const Identity *To = Ids.find(Last->getSuccessor(Index)))
        N.Links.append({To->Id, Out.intern(edgeLabel(*Last, Index))});
  return N;
}

Delta Describer::describe(GlobalValue &G, Memory &Last, bool Everything) {
  this->Everything = Everything;
  Identity &Self = *Ids.find(&G);
  Last.Summary = {Self.Id, kindOf(G), Out.intern(Ids.nameOf(G)), 0, 0};
  Last.Values.clear();

  Printer::Focus Focus(Print, &G);
  if (isStale(Self, [&](auto &S) { parts::global(G, S); }))
    Last.FirstLine = Print.header(G);
  Node Root;
  Root.Text = Last.FirstLine;
  Delta D;
  Hash Text;
  Text.word(hashOf(Root.Text));
  for (Value *V : valuesIn(G)) {
    Identity &Inner = *Ids.find(V);
    if (auto *I = dyn_cast<Instruction>(V)) {
      ++Last.Summary.Instructions;
      if (isStale(Inner, [&](auto &S) { parts::instruction(*I, S); }))
        offer(describe(*I), Inner, D);
    } else if (auto *Block = dyn_cast<BasicBlock>(V)) {
      ++Last.Summary.Blocks;
      Root.Children.push_back(Inner.Id);
      auto VisitParts = [&](auto &S) {
        parts::label(*Block, S);
        for (const Instruction &I : *Block)
          S.value(&I);
        if (!Block->empty())
          parts::instruction(Block->back(), S);
      };
      if (isStale(Inner, VisitParts))
        offer(describe(*Block), Inner, D);
    }
    Text.word(Inner.Text);
    Last.Values.push_back(Inner);
  }
  offer(std::move(Root), Self, D);
  Last.Text = Text.Sum;
  return D;
}

} // namespace px
