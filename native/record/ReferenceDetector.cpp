#include "record/ReferenceDetector.h"
#include "record/PrintedModule.h"
#include "record/PrintedText.h"

using namespace llvm;

namespace px {

void ReferenceDetector::beforeStep(const Step &S, uint32_t Clock) {
  if (C.R.Sample.empty() || C.R.Sample.count(S.Ordinal))
    checkModule(Clock);
}

void ReferenceDetector::checkModule(uint32_t) {
  PrintedModule Printed(C.M);
  uint64_t Now = Printed.hash();
  bool HasDeaths = !C.Dead.takeRecent().empty();
  uint32_t Edits = C.Writer.edits();
  // With the same text, whatever is new has only been made again.
  bool IsSame = Text == Now && !HasDeaths;
  if (IsSame)
    Places.applyTo(C.M, Ids);
  else
    describeIR(Printed);
  for (Function &F : C.M)
    if (Machine.hasCode(F) && Ids.find(&F))
      Machine.describe(F);
  // If the printed module changed but nothing that is logged did, the step has
  // still changed it, and the checking mode will show the log's omission. This
  // stops with machine code, as the log then leaves the IR behind it out.
  if (!IsSame && Text && Edits == C.Writer.edits() && Machine.isUnused())
    C.Writer.countEdit();
  C.Writer.commit();
  Text = Now;
  if (!IsSame || !Machine.isUnused())
    Places = Positions(C.M, Ids);
}

/// Returns the globals that are present.
std::vector<GlobalValue *> ReferenceDetector::updateGlobalList() {
  std::vector<GlobalValue *> Present;
  for (GlobalValue &G : globalsInOrder(C.M))
    if (C.Dead.isPresent(G, C.M))
      Present.push_back(&G);
    else
      Ids.depart(G);
  DenseSet<uint32_t> PresentIds;
  for (GlobalValue *G : Present)
    PresentIds.insert(Ids.identify(*G).Id);
  Ids.takeDeparted();
  for (uint32_t Id : C.Writer.globalIds())
    if (!PresentIds.contains(Id))
      C.Writer.remove(Id);
  uint32_t Previous = 0;
  for (GlobalValue *G : Present) {
    uint32_t Id = Ids.find(G)->Id;
    C.Writer.place(Id, std::exchange(Previous, Id));
  }
  return Present;
}

/// If the body reads as it did, each value is the one that was in its place.
void ReferenceDetector::identifyLocals(Function &F, PrintedModule &Printed) {
  const Identity &Self = *Ids.find(&F);
  Hash Body;
  size_t Count = 0;
  forEachLocal(F, [&](Value &V) {
    ++Count;
    Body.word(hashOf(isa<Argument>(V) ? V.getName().str()
                                      : Printed.textOf(V, Ids, true)));
  });
  FunctionRecord &Last = Functions[Self.Id];
  bool IsSame = std::exchange(Last.Text, Body.Sum) == Body.Sum &&
                Last.Locals.size() == Count;
  ArrayRef<ValueRecord> Rest = Last.Locals;
  forEachLocal(F, [&](Value &V) {
    IsSame ? Ids.assign(V, Rest.consume_front()) : Ids.identify(V, Self);
  });
}

void ReferenceDetector::describe(GlobalValue &G, PrintedModule &Printed) {
  ModuleWriter &Writer = C.Writer;
  Node Root;
  Totals Sum;
  if (auto *F = dyn_cast<Function>(&G)) {
    for (BasicBlock &Block : *F) {
      Node Label;
      Totals Inside;
      for (Instruction &I : Block) {
        Identity &Self = *Ids.find(&I);
        Node Line;
        Line.Text = Printed.textOf(I, Ids);
        Writer.link(I, Line);
        Writer.offer(Line, Self);
        Label.Children.push_back(Self.Id);
        Inside.add(Self);
      }
      Identity &Self = *Ids.find(&Block);
      Label.Text = Printed.textOf(Block, Ids);
      Writer.link(Block, Label);
      Writer.offer(Label, Self);
      Root.Children.push_back(Self.Id);
      Inside.add(Self);
      Inside.Instructions = Label.Children.size();
      Sum.add(Inside);
    }
    std::vector<ValueRecord> &Locals = Functions[Ids.find(F)->Id].Locals;
    Locals.clear();
    forEachLocal(*F, [&](Value &V) { Locals.push_back(*Ids.find(&V)); });
  }
  Root.Text = Printed.textOf(G, Ids);
  Writer.offer(Root, *Ids.find(&G));
  Writer.finishGlobal(G, kindOf(G), Sum);
  Writer.defineComdatOf(G);
}

void ReferenceDetector::describeIR(PrintedModule &Printed) {
  Printed.split();
  std::vector<GlobalValue *> Present = updateGlobalList();
  erase_if(Present, [&](GlobalValue *G) { return Machine.isMachineCode(*G); });
  // New ones are numbered in LLVM's order.
  for (const MDNode *Node : Printed.Nodes)
    Ids.numberOf(*Node);
  for (StructType *Type : Printed.Types)
    if (!Type->hasName())
      Ids.numberOf(*Type);
  for (GlobalValue *G : Present)
    if (auto *F = dyn_cast<Function>(G))
      identifyLocals(*F, Printed);

  for (GlobalValue *G : Present)
    describe(*G, Printed);
  C.Writer.setPreamble(Printed.preamble(Ids));
  for (auto [Slot, Node] : enumerate(Printed.Nodes))
    C.Writer.defineNode(Ids.numberOf(*Node), Printed.definitionOf(Slot, Ids));
  for (StructType *Type : Printed.Types)
    C.Writer.defineType(Ids.idOf(*Type), Printed.definitionOf(*Type, Ids));
}

} // namespace px
