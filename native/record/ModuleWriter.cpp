#include "record/ModuleWriter.h"
#include "record/Handover.h"
#include "record/Invariant.h"
#include "record/PrintedText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace px {

Kind kindOf(const GlobalValue &G, const FollowedFunctions &Followed) {
  auto *F = dyn_cast<Function>(&G);
  if (!F)
    return Kind::Variable;
  return Followed.recordsBodyOf(*F) ? Kind::Definition : Kind::Declaration;
}

/// Returns the label that a CFG shows on the edge to one successor.
static std::string edgeLabel(const Instruction &Terminator, unsigned Index) {
  if (auto *Branch = dyn_cast<BranchInst>(&Terminator)) {
    if (Branch->isUnconditional())
      return "";
    return Index == 0 ? "true" : "false";
  }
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

void ModuleWriter::link(const BasicBlock &Block, Node &N) {
  N.Name = Out.intern(Ids.nameOf(Block));
  N.Links.clear();
  if (const Instruction *Last = Block.getTerminator())
    for (unsigned Index = 0; Index < Last->getNumSuccessors(); ++Index)
      if (const Identity *To = Ids.find(Last->getSuccessor(Index)))
        N.Links.append({To->Id, Out.intern(edgeLabel(*Last, Index))});
}

void ModuleWriter::link(const Instruction &I, Node &N) const {
  N.Links.clear();
  if (auto *Call = dyn_cast<CallBase>(&I); Call && !Call->isInlineAsm()) {
    const Identity *Callee =
        Ids.find(dyn_cast_or_null<GlobalValue>(Call->getCalledOperand()));
    N.Links.push_back(Callee ? Callee->Id : 0);
  }
}

const ModuleWriter::Global *ModuleWriter::find(uint32_t Id) const {
  auto Entry = Globals.find(Id);
  return !Id || Entry == Globals.end() ? nullptr : &Entry->second;
}

std::vector<uint32_t> ModuleWriter::globalIds() const {
  std::vector<uint32_t> All;
  for (uint32_t Id = Globals.at(0).Next; Id; Id = Globals.at(Id).Next)
    All.push_back(Id);
  return All;
}

void ModuleWriter::unlink(Global &G) {
  Globals.at(G.Previous).Next = G.Next;
  Globals.at(G.Next).Previous = G.Previous;
}

bool ModuleWriter::place(uint32_t Id, uint32_t After) {
  auto [Entry, IsNew] = Globals.try_emplace(Id);
  Global &G = Entry->second;
  if (IsNew)
    G.Serial = Serials++;
  else if (G.Previous == After)
    return false;
  else
    unlink(G);
  PX_ASSERT(Globals.contains(After), "a global follows one that is logged");
  G.Previous = After;
  G.Next = std::exchange(Globals.at(After).Next, Id);
  Globals.at(G.Next).Previous = Id;
  Out.add(PlacementRow{Version + 1, Id, After});
  HasWritten = true;
  ++Edits;
  return true;
}

void ModuleWriter::remove(uint32_t Id) {
  PX_ASSERT(find(Id), "a global that goes was logged");
  Global &G = Globals.at(Id);
  unlink(G);
  Instructions -= G.Sum.Instructions;
  Blocks -= G.Sum.Blocks;
  G.What = Kind::Gone;
  G.Sum = {};
  writeDelta(Id, G);
  Globals.erase(Id);
  ++Edits;
}

void ModuleWriter::offer(const Node &N, ValueRecord &Record) {
  if (uint64_t Text = hashOf(N.Text); std::exchange(Record.Text, Text) != Text)
    Record.Fingerprint = N.Fingerprint ? *N.Fingerprint : fingerprintOf(N.Text);
  Hash All{Record.Text};
  All.word(N.Name);
  if (!N.Children.empty())
    All.word(hashOf(bytesOf<uint32_t>(N.Children)));
  for (uint32_t Link : N.Links)
    All.word(Link);
  if (std::exchange(Record.Logged, All.Sum) == All.Sum)
    return;
  HasNodes = true;
  if (!KeepsText)
    return;
  Out.addRows<NodeByteRow>(N.Text);
  Out.addRows<NumberRow>(bytesOf<uint32_t>(N.Children));
  Out.addRows<NumberRow>(bytesOf<uint32_t>(N.Links));
  Out.add(NodeRow{Record.Id, N.Name, uint32_t(N.Children.size()),
                  uint32_t(N.Links.size()), uint32_t(N.Text.size())});
}

bool ModuleWriter::finishGlobal(const GlobalValue &Value, Kind What,
                                Totals Sum) {
  const Identity &Record = *Ids.find(&Value);
  PX_ASSERT(find(Record.Id), "a global is placed before it is described");
  Global &G = Globals.at(Record.Id);
  Sum.add(Record);
  bool HasChanged = Sum.Text.Sum != G.Sum.Text.Sum;
  if (!HasNodes && !HasChanged)
    return false;
  Instructions += Sum.Instructions - G.Sum.Instructions;
  Blocks += Sum.Blocks - G.Sum.Blocks;
  if (Record.IsRelabelled || !G.Name)
    G.Name = Out.intern(Ids.nameOf(Value));
  G.What = What;
  G.Sum = Sum;
  writeDelta(Record.Id, G);
  Edits += HasChanged;
  return HasChanged;
}

void ModuleWriter::writeDelta(uint32_t Id, const Global &G) {
  Out.add(DeltaRow{Version + 1, Id, G.What, G.Name, G.Sum.Instructions,
                   G.Sum.Blocks, uint32_t(G.Sum.Fingerprint.Sum),
                   Out.count<NodeRow>(), Out.count<NumberRow>(),
                   Out.count<NodeByteRow>()});
  HasNodes = false;
  HasWritten = true;
}

bool ModuleWriter::define(PendingDefinitions &Pending, uint32_t Id,
                          StringRef Text, uint64_t &Last) {
  uint64_t Before = std::exchange(Last, hashOf(Text));
  if (Before == Last)
    return false;
  if (KeepsText) {
    Pending.Rows.push_back({Id, 0, 0, 0, uint32_t(Text.size())});
    Pending.Text += Text;
  }
  Edits += Before != 0;
  return Before;
}

bool ModuleWriter::setPreamble(StringRef Text) {
  return define(NewPreamble, 0, Text, Preamble);
}

bool ModuleWriter::defineNode(uint32_t Number, StringRef Text) {
  if (Number >= NodeTexts.size())
    NodeTexts.resize(Number + 1);
  return define(NewNodes, Number, Text, NodeTexts[Number]);
}

bool ModuleWriter::defineType(uint32_t Id, StringRef Text) {
  return define(NewTypes, Id, Text, TypeTexts[Id]);
}

bool ModuleWriter::defineComdatOf(const GlobalValue &G) {
  auto *Object = dyn_cast<GlobalObject>(&G);
  const Comdat *Group = Object ? Object->getComdat() : nullptr;
  if (!Group || Ids.Followed.omitsBodyOf(G))
    return false;
  uint32_t &Id = ComdatIds[Group->getName()];
  std::string Line = printed([&](raw_ostream &To) { Group->print(To); });
  if (!Id)
    Id = Ids.freshId();
  return defineType(Id, StringRef(Line).rtrim());
}

void ModuleWriter::write(PendingDefinitions &Pending, Kind What) {
  if (Pending.Rows.empty())
    return;
  Out.addRows<NodeByteRow>(Pending.Text);
  Out.addRows<NodeRow>(bytesOf<NodeRow>(Pending.Rows));
  Global Definitions;
  Definitions.What = What;
  writeDelta(0, Definitions);
  Pending = {};
}

void ModuleWriter::writeReplacements() {
  for (auto &[Id, New] : Ids.Replacements) {
    const Identity *Known = Ids.find(New);
    // Dead code has its uses turned to poison, which replaces nothing.
    if (!New || isa<PoisonValue>(New) || (Known && Known->Id == Id))
      continue;
    std::string Text;
    if (Known) {
      Text = (isa<GlobalValue>(New) ? '@' : '%') + Known->Spelling;
    } else {
      Value *V = New;
      rewriteReferences(
          printed([&](raw_ostream &To) { V->printAsOperand(To); }), Text,
          [&](char, StringRef &Rest) { Ids.consumeTypeAddress(Rest, Text); });
    }
    Out.add(ReplacementRow{Version + 1, Id, Out.intern(Text)});
  }
}

void ModuleWriter::commit() {
  PX_ASSERT(!HasNodes, "offered nodes are followed by finishGlobal()");
  write(NewPreamble, Kind::Preamble);
  write(NewNodes, Kind::Metadata);
  write(NewTypes, Kind::Types);
  if (std::exchange(HasWritten, false)) {
    writeReplacements();
    ++Version;
  }
  Ids.commit();
}

void ModuleWriter::transfer(Handover &State) {
  State.transfer(Globals, NodeTexts, TypeTexts, ComdatIds, Preamble, Version,
                 Edits, Serials, Instructions, Blocks);
}

} // namespace px
