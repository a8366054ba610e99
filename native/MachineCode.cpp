#include "MachineCode.h"
#include "MachineParts.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace px {
namespace {

std::string headerOf(const MachineFunction &MF) {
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

uint64_t hashOfAll(const MachineFunction &MF) {
  Hash H{parts::machineHeader(MF)};
  for (const MachineBasicBlock &Block : MF) {
    H.word(parts::machineLabel(Block));
    for (const MachineInstr &MI : Block.instrs())
      H.word(parts::machineInstruction(MI, MF.getRegInfo()) + parts::at(&MI));
  }
  return H.Sum;
}

} // namespace

MachineCode::MachineCode(Module &M, Identities &Ids, Printer &Print,
                         Definitions &Metadata, Log &Out)
    : Ids(Ids), Print(Print), Metadata(Metadata), Out(Out), Slots(&M) {}

/// The first machine block made from a block of IR carries its identity on.
void MachineCode::identifyBlocks(const MachineFunction &MF, Table &Old,
                                 Table &New) {
  DenseSet<uint32_t> Taken;
  for (const MachineBasicBlock &Block : MF) {
    Seen Self = Old.lookup(&Block);
    const Identity *Origin =
        Old.empty() ? Ids.find(Block.getBasicBlock()) : nullptr;
    if (!Self.Id)
      Self.Id =
          Origin && Taken.insert(Origin->Id).second ? Origin->Id : Ids.fresh();
    New[&Block] = Self;
  }
}

Node MachineCode::describe(const MachineInstr &MI) {
  Node N;
  std::string Text = MI.isInsideBundle() ? "    " : "  ";
  raw_string_ostream Line(Text);
  MI.print(Line, Slots, /*IsStandalone=*/false, /*SkipOpers=*/false,
           /*SkipDebugLoc=*/true,
           /*AddNewLine=*/false, MI.getMF()->getSubtarget().getInstrInfo());
  N.Text = Print.withLastingNodeNumbers(Text);
  if (const MDNode *Location = MI.getDebugLoc().getAsMDNode())
    N.Text += ", debug-location !" + utostr(Metadata.meet(Location));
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

Node MachineCode::describe(const MachineBasicBlock &Block, const Table &Known) {
  Node N;
  const BasicBlock *Origin = Block.getBasicBlock();
  std::string Suffix =
      Origin && Origin->hasName() ? "." + Origin->getName().str() : "";
  N.Name = Out.intern("bb." + itostr(Block.getNumber()) + Suffix);
  raw_string_ostream Line(N.Text);
  Block.printName(Line,
                  MachineBasicBlock::PrintNameIr |
                      MachineBasicBlock::PrintNameAttributes,
                  &Slots);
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

Delta MachineCode::describe(const MachineFunction &MF, Memory &Last) {
  Delta D;
  if (uint64_t Now = hashOfAll(MF); std::exchange(Last.Line, Now) == Now)
    return D;
  const Identity &Self = *Ids.find(&MF.getFunction());
  Last.Summary = {Self.Id, Kind::Machine,
                  Out.intern(Ids.nameOf(MF.getFunction())), 0, 0};
  Slots.incorporateFunction(MF.getFunction());
  Table &Old = Tables[Self.Id], New(Old.size());
  identifyBlocks(MF, Old, New);

  Hash Text;
  auto Offer = [&](Node N, Seen &Entry) {
    N.Id = Entry.Id;
    Entry.Text = hashOf(N.Text);
    if (uint64_t Now = hashOf(N, Entry.Text);
        std::exchange(Entry.Logged, Now) != Now)
      D.add(N);
  };
  Node Root;
  for (const MachineBasicBlock &Block : MF) {
    Hash Parts{parts::machineLabel(Block)};
    SmallVector<uint32_t> Members;
    for (const MachineInstr &MI : Block.instrs()) {
      Seen Entry = Old.lookup(&MI);
      if (!Entry.Id || Entry.Opcode != MI.getOpcode())
        Entry = {Ids.fresh(), MI.getOpcode()};
      if (uint64_t Now = parts::machineInstruction(MI, MF.getRegInfo());
          std::exchange(Entry.Parts, Now) != Now)
        Offer(describe(MI), Entry);
      New[&MI] = Entry;
      Members.push_back(Entry.Id);
      Parts.word(Entry.Id);
      Text.word(Entry.Text);
      Last.Summary.Instructions += !MI.isDebugInstr();
    }
    for (const MachineBasicBlock *To : Block.successors())
      Parts.word(New.lookup(To).Id);
    Parts.word(MF.getRegInfo().tracksLiveness());
    Seen &Entry = New[&Block];
    if (std::exchange(Entry.Parts, Parts.Sum) != Parts.Sum) {
      Node N = describe(Block, New);
      N.Children = Members;
      Offer(std::move(N), Entry);
    }
    Root.Children.push_back(Entry.Id);
    Text.word(Entry.Text);
  }
  Seen &Top = New[&Self] = Old.lookup(&Self);
  Top.Id = Self.Id;
  if (uint64_t Now = parts::machineHeader(MF);
      std::exchange(Top.Parts, Now) != Now)
    Last.FirstLine = headerOf(MF);
  Root.Text = Last.FirstLine;
  Last.Summary.Blocks = Root.Children.size();
  Offer(std::move(Root), Top);
  Text.word(Top.Text);
  Last.Text = Text.Sum;
  Old = std::move(New);
  return D;
}

} // namespace px
