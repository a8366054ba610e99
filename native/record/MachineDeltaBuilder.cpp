#include "record/MachineDeltaBuilder.h"
#include "record/PrintedText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace px {

/// Returns the lines that llc prints before a function's first block.
static std::string headerOf(const MachineFunction &MF) {
  std::string Text;
  raw_string_ostream Out(Text);
  MF.getProperties().print(Out << "# Machine code for function " << MF.getName()
                               << ": ");
  MF.getFrameInfo().print(MF, Out << '\n');
  if (const MachineJumpTableInfo *Tables = MF.getJumpTableInfo())
    Tables->print(Out);
  MF.getConstantPool()->print(Out);
  const TargetRegisterInfo *Names = MF.getSubtarget().getRegisterInfo();
  const char *Separator = "Function Live Ins: ";
  for (auto [Physical, Virtual] : MF.getRegInfo().liveins()) {
    Out << std::exchange(Separator, ", ") << printReg(Physical, Names);
    if (Virtual)
      Out << " in " << printReg(Virtual, Names);
  }
  return Text;
}

bool MachineDeltaBuilder::hasCode(const Function &F) const {
  if (!MMI || !Ids.Followed.includes(F))
    return false;
  const MachineFunction *MF = MMI->getMachineFunction(F);
  if (!MF)
    return false;
  // When GlobalISel gives up, it empties the function, and that is a change.
  const Identity *Entry = Ids.find(&F);
  return !MF->empty() || (Entry && Functions.contains(Entry->Id));
}

bool MachineDeltaBuilder::isMachineCode(const GlobalValue &G) const {
  auto *F = dyn_cast<Function>(&G);
  return MMI && F && (hasCode(*F) || Functions.contains(Ids.find(F)->Id));
}

std::string MachineDeltaBuilder::withLastingNumbers(StringRef Text) {
  std::string Out;
  rewriteReferences(Text, Out, [&](char Sigil, StringRef &Rest) {
    StringRef After = Rest;
    if (uint32_t Slot; Sigil == '!' && consumeNumber(After, Slot) &&
                       Slot < Slots->nodes().size()) {
      appendNumber(Out, Ids.numberOf(*Slots->nodes()[Slot]));
      Rest = After;
    } else if (Sigil == '%') {
      Ids.consumeTypeAddress(Rest, Out);
    }
  });
  return Out;
}

/// Logs the nodes that the back end has made, which no IR leads to.
void MachineDeltaBuilder::define(const MDNode *Root) {
  if (!Root)
    return;
  Slots->add(*Root);
  SmallVector<const MDNode *> New;
  auto NumberIfNew = [&](const MDNode &Node) {
    if (isa<DIExpression>(Node) || Ids.NodeNumbers.contains(&Node))
      return;
    Ids.numberOf(Node);
    New.push_back(&Node);
  };
  NumberIfNew(*Root);
  for (size_t Index = 0; Index < New.size(); ++Index)
    forEachOperandNode(*New[Index], NumberIfNew);
  for (const MDNode *Node : New)
    Writer.defineNode(Ids.numberOf(*Node),
                      withLastingNumbers(printed([&](raw_ostream &Out) {
                        Node->print(Out, Slots->Tracker, &M);
                      })));
}

Node MachineDeltaBuilder::nodeOf(const MachineInstr &MI) {
  for (const MachineOperand &Operand : MI.operands())
    if (Operand.isMetadata())
      define(Operand.getMetadata());
  for (const MachineMemOperand *Access : MI.memoperands()) {
    AAMDNodes Tags = Access->getAAInfo();
    for (const MDNode *Tag :
         {Tags.TBAA, Tags.Scope, Tags.NoAlias, Tags.NoAliasAddrSpace})
      define(Tag);
    define(Access->getRanges());
  }
  const MDNode *Location = MI.getDebugLoc().getAsMDNode();
  for (const MDNode *Attached : std::initializer_list<const MDNode *>{
           MI.getHeapAllocMarker(), MI.getPCSections(), MI.getMMRAMetadata(),
           Location})
    define(Attached);

  Node N;
  N.Text = withLastingNumbers(printed([&](raw_ostream &Out) {
    MI.print(Out << (MI.isInsideBundle() ? "    " : "  "), Slots->Tracker,
             /*IsStandalone=*/false, /*SkipOpers=*/false, /*SkipDebugLoc=*/true,
             /*AddNewLine=*/false, MI.getMF()->getSubtarget().getInstrInfo());
  }));
  if (Location)
    appendNumber(N.Text += ", debug-location !", Ids.numberOf(*Location));
  if (MI.isCall()) {
    auto Direct = find_if(MI.operands(),
                          [](auto &O) { return O.isGlobal() || O.isSymbol(); });
    if (Direct == MI.operands_end())
      N.Links.push_back(0);
    else if (const Identity *Callee =
                 Direct->isGlobal() ? Ids.find(Direct->getGlobal()) : nullptr)
      N.Links.push_back(Callee->Id);
  }
  return N;
}

Node MachineDeltaBuilder::nodeOf(const MachineBasicBlock &Block,
                                 const Records &Known) {
  Node N;
  const BasicBlock *Origin = Block.getBasicBlock();
  std::string Suffix =
      Origin && Origin->hasName() ? "." + Origin->getName().str() : "";
  N.Name = Writer.Out.intern("bb." + itostr(Block.getNumber()) + Suffix);
  raw_string_ostream Line(N.Text);
  Block.printName(Line,
                  MachineBasicBlock::PrintNameIr |
                      MachineBasicBlock::PrintNameAttributes,
                  &Slots->Tracker);
  Line << ':';
  const char *Separator = "  ; preds = ";
  for (const MachineBasicBlock *From : Block.predecessors())
    Line << std::exchange(Separator, ", ") << printMBBReference(*From);
  Separator = "\n  successors: ";
  for (auto To = Block.succ_begin(); To != Block.succ_end(); ++To) {
    Line << std::exchange(Separator, ", ") << printMBBReference(**To);
    if (Block.hasSuccessorProbabilities())
      Line << '(' << format_hex(Block.getSuccProbability(To).getNumerator(), 10)
           << ')';
    if (uint32_t Id = Known.lookup(*To).Id)
      N.Links.append({Id, 0});
  }
  Separator = "\n  liveins: ";
  if (Block.getParent()->getRegInfo().tracksLiveness())
    for (auto &Live : Block.liveins()) {
      Line << std::exchange(Separator, ", ")
           << printReg(Live.PhysReg,
                       Block.getParent()->getSubtarget().getRegisterInfo());
      if (!Live.LaneMask.all())
        Line << ":0x" << PrintLaneMask(Live.LaneMask);
    }
  return N;
}

/// Gives each machine block an id. The first one made from a block of IR
/// inherits that block's id.
void MachineDeltaBuilder::identifyBlocks(const MachineFunction &MF,
                                         const Records &Old, Records &New) {
  DenseSet<uint32_t> Taken;
  for (const MachineBasicBlock &Block : MF) {
    Record Entry = Old.lookup(&Block);
    const Identity *Origin =
        Old.empty() ? Ids.find(Block.getBasicBlock()) : nullptr;
    if (!Entry.Id)
      Entry.Id = Origin && Taken.insert(Origin->Id).second ? Origin->Id
                                                           : Ids.freshId();
    New[&Block] = Entry;
  }
}

/// Stores the new hash of some fields, and returns whether they must be printed
/// again. A hash of 0 means that they always must.
static bool isStale(uint64_t &Last, uint64_t Now) {
  return std::exchange(Last, Now) != Now || !Now;
}

Totals MachineDeltaBuilder::describe(const MachineBasicBlock &Block,
                                     const Records &Old, Records &New) {
  Totals Sum;
  SmallVector<uint32_t> Members;
  for (const MachineInstr &MI : Block.instrs()) {
    Record Entry = Old.lookup(&MI);
    if (!Entry.Id || Entry.Opcode != MI.getOpcode()) {
      Entry = {};
      Entry.Id = Ids.freshId();
      Entry.Opcode = MI.getOpcode();
    }
    if (isStale(Entry.Fields, Hasher ? Hasher->instruction(MI) : 0))
      Writer.offer(nodeOf(MI), Entry);
    New[&MI] = Entry;
    Members.push_back(Entry.Id);
    Sum.add(Entry);
    Sum.Instructions += !MI.isDebugInstr();
  }
  Hash Fields{Hasher ? Hasher->label(Block) : 0};
  Fields.word(hashOf(bytesOf<uint32_t>(Members)));
  for (const MachineBasicBlock *To : Block.successors())
    Fields.word(New.lookup(To).Id);
  Record &Entry = New.at(&Block);
  if (isStale(Entry.Fields, Hasher ? Fields.Sum : 0)) {
    Node N = nodeOf(Block, New);
    N.Children = std::move(Members);
    Writer.offer(N, Entry);
  }
  Sum.add(Entry);
  return Sum;
}

bool MachineDeltaBuilder::describe(const Function &F) {
  const MachineFunction &MF = *MMI->getMachineFunction(F);
  Identity &Entry = *Ids.find(&F);
  FunctionRecord &Last = Functions[Entry.Id];
  if (!isStale(Last.Fields, Hasher ? Hasher->whole(MF) : 0))
    return false;
  if (!Slots)
    Slots.emplace(M);
  Slots->Tracker.incorporateFunction(F);
  Records New(Last.Members.size());
  identifyBlocks(MF, Last.Members, New);
  Node Root;
  Totals Sum;
  for (const MachineBasicBlock &Block : MF) {
    Sum.add(describe(Block, Last.Members, New));
    Root.Children.push_back(New.at(&Block).Id);
  }
  Last.Members = std::move(New);
  if (isStale(Last.HeaderFields, Hasher ? Hasher->header(MF) : 0))
    Last.Header = withLastingNumbers(headerOf(MF));
  Root.Text = Last.Header;
  Writer.offer(Root, Entry);
  return Writer.finishGlobal(F, Kind::Machine, Sum);
}

} // namespace px
