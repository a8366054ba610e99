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
  uint64_t TextHash = Printed.hash();
  bool HasDeaths = !C.Dead.takeRecent().empty();
  uint32_t Edits = C.Writer.edits();
  // If the text is the same, any new value only replaced an identical one.
  bool IsSame = LastTextHash == TextHash && !HasDeaths;
  if (IsSame)
    LastPositions.applyTo(C.M, Ids);
  else
    describeIR(Printed);
  for (Function &F : C.M)
    if (Machine.hasCode(F) && Ids.find(&F))
      Machine.describe(F);
  // If the printed module changed but nothing that is logged did, the step has
  // still changed it, and the checking mode will show the log's omission. This
  // holds only while the log has all the IR. It leaves out the IR behind
  // machine code, and that of functions that are not followed.
  bool LogsAllIR = Machine.isUnused() && Ids.Followed.includesAll();
  if (!IsSame && LastTextHash && Edits == C.Writer.edits() && LogsAllIR)
    C.Writer.countEdit();
  C.Writer.commit();
  LastTextHash = TextHash;
  if (!IsSame || !Machine.isUnused())
    LastPositions = Positions(C.M, Ids);
}

/// Logs which globals came, went or moved. Returns those that are present.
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

/// Gives identities to a function's values. If its body prints as it did, each
/// value takes the identity of the one that was in its place.
void ReferenceDetector::identifyLocals(Function &F, PrintedModule &Printed) {
  const Identity &Ident = *Ids.find(&F);
  if (Ids.Followed.omitsBodyOf(F)) {
    // A blockaddress elsewhere may still name some of its blocks.
    for (BasicBlock &Block : F)
      if (Block.hasAddressTaken())
        Ids.identify(Block, Ident);
    return;
  }
  Hash Body;
  size_t Count = 0;
  forEachLocal(F, [&](Value &V) {
    ++Count;
    Body.word(hashOf(isa<Argument>(V) ? V.getName().str()
                                      : Printed.textOf(V, Ids, true)));
  });
  FunctionRecord &Last = Functions[Ident.Id];
  bool IsSame = std::exchange(Last.Text, Body.Sum) == Body.Sum &&
                Last.Locals.size() == Count;
  ArrayRef<ValueRecord> Rest = Last.Locals;
  forEachLocal(F, [&](Value &V) {
    if (IsSame)
      Ids.assign(V, Rest.consume_front());
    else
      Ids.identify(V, Ident);
  });
}

void ReferenceDetector::describe(GlobalValue &G, PrintedModule &Printed) {
  ModuleWriter &Writer = C.Writer;
  Node Root;
  Totals Sum;
  bool OmitsBody = Ids.Followed.omitsBodyOf(G);
  if (auto *F = dyn_cast<Function>(&G); F && !OmitsBody) {
    for (BasicBlock &Block : *F) {
      Node Label;
      Totals BlockSum;
      for (Instruction &I : Block) {
        Identity &Ident = *Ids.find(&I);
        Node Line;
        Line.Text = Printed.textOf(I, Ids);
        Writer.link(I, Line);
        Writer.offer(Line, Ident);
        Label.Children.push_back(Ident.Id);
        BlockSum.add(Ident);
      }
      Identity &Ident = *Ids.find(&Block);
      Label.Text = Printed.textOf(Block, Ids);
      Writer.link(Block, Label);
      Writer.offer(Label, Ident);
      Root.Children.push_back(Ident.Id);
      BlockSum.add(Ident);
      BlockSum.Instructions = Label.Children.size();
      Sum.add(BlockSum);
    }
    std::vector<ValueRecord> &Locals = Functions[Ids.find(F)->Id].Locals;
    Locals.clear();
    forEachLocal(*F, [&](Value &V) { Locals.push_back(*Ids.find(&V)); });
  }
  Root.Text = OmitsBody ? printAsDeclaration(cast<Function>(G), Ids)
                        : Printed.textOf(G, Ids);
  Writer.offer(Root, *Ids.find(&G));
  Writer.finishGlobal(G, kindOf(G, Ids.Followed), Sum);
  Writer.defineComdatOf(G);
}

void ReferenceDetector::describeIR(PrintedModule &Printed) {
  Printed.split();
  std::vector<GlobalValue *> Present = updateGlobalList();
  erase_if(Present, [&](GlobalValue *G) { return Machine.isMachineCode(*G); });
  // Number the new nodes and types in LLVM's order.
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
