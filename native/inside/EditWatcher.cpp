#include "inside/EditWatcher.h"
#include "inside/DetachedText.h"
#include "record/PrintedText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace px {

static constexpr StringLiteral SerialPrefix = "px.";

static bool isLocal(const Value &V) {
  return isa<Instruction, Argument, BasicBlock>(V);
}

EditWatcher::EditWatcher(Module &M, const Identities &Ids) : Ids(Ids) {
  for (Function &F : M)
    for (BasicBlock &Block : F)
      for (Instruction &I : Block) {
        Watched &Own = watch(I);
        Own.IsNew = false;
        notePlace(Own, I);
      }
}

EditWatcher::Watched &EditWatcher::watch(Value &V) {
  Watched *&Own = Living[&V];
  if (!Own) {
    Own = &Values.emplace_back(V, *this);
    Own->Serial = Values.size() - 1;
    Own->IsInstruction = isa<Instruction>(V);
  }
  if (const Identity *Self = Ids.find(&V)) {
    Own->Id = Self->Id;
    Own->Spelling = Self->Spelling;
  } else if (V.hasName()) {
    Own->Spelling = quotedName(V.getName());
  }
  return *Own;
}

void EditWatcher::notePlace(Watched &Own, Instruction &I) {
  Own.Block = I.getParent();
  if (const Identity *Function = Ids.find(I.getParent()->getParent()))
    Own.Owner = Function->Id;
}

void EditWatcher::add(StringRef Event, const Watched &Subject, unsigned Stack,
                      std::string Replacement) {
  Edits.push_back({Event, &Subject, Stack, Subject.IsNew ? 0 : Subject.Owner, 0,
                   std::move(Replacement)});
}

void EditWatcher::constructed(Instruction &I) {
  noteFinishedTexts();
  Watched &Own = watch(I);
  // It may be gone before the next hook, as an unreachable often is.
  Own.Text = I.getOpcodeName();
  Unprinted.push_back(&Own);
  add("created", Own, Stacks.take());
  if (I.getParent())
    notePlace(Own, I);
}

void EditWatcher::placed(Instruction &I) {
  noteFinishedTexts();
  if (!Living.count(&I))
    return constructed(I);
  Watched &Own = watch(I);
  notePlace(Own, I);
  if (!Own.IsNew)
    add("moved", Own, Stacks.take());
}

void EditWatcher::aboutToRemove(Instruction &I) {
  noteFinishedTexts();
  if (Living.count(&I)) {
    notePlace(watch(I), I);
    noteText(I);
  }
}

void EditWatcher::changed(Instruction &I) {
  noteFinishedTexts();
  if (Living.count(&I))
    add("changed", watch(I), Stacks.take());
}

void EditWatcher::Watched::deleted() {
  All.Living.erase(getValPtr());
  setValPtr(nullptr);
  if (IsInstruction)
    All.add("deleted", *this, All.Stacks.take());
}

void EditWatcher::Watched::allUsesReplacedWith(Value *New) {
  // Dead code has its uses turned to poison, which replaces nothing.
  if (!IsInstruction || isa<PoisonValue>(New))
    return;
  unsigned Stack = All.Stacks.take();
  withoutHooks([&] {
    All.noteFinishedTexts();
    All.noteText(*cast<Instruction>(getValPtr()));
    All.add("replaced", *this, Stack, All.referenceTo(*New));
  });
}

std::string EditWatcher::referenceTo(Value &V) {
  if (isLocal(V))
    return ("%" + SerialPrefix + Twine(watch(V).Serial)).str();
  if (const Identity *Self = Ids.find(&V))
    return "@" + Self->Spelling;
  return printed([&](raw_ostream &Out) { V.printAsOperand(Out); });
}

void EditWatcher::noteFinishedTexts() {
  for (Watched *Own : std::exchange(Unprinted, {}))
    if (Value *V = *Own)
      noteText(*cast<Instruction>(V));
}

void EditWatcher::noteText(Instruction &I) {
  Watched &Own = watch(I);
  auto *Phi = dyn_cast<PHINode>(&I);
  if (Own.Id || is_contained(I.operand_values(), nullptr) ||
      (Phi && is_contained(Phi->blocks(), nullptr)))
    return;
  Own.Text =
      printDetached(I, [&](Value &V) { return referenceTo(V).substr(1); });
}

void EditWatcher::catchUp(ArrayRef<BasicBlock *> Blocks, uint32_t Version) {
  Unprinted.clear();
  for (BasicBlock &Block : make_pointee_range(Blocks)) {
    if (Living.count(&Block))
      watch(Block);
    for (Instruction &I : Block) {
      bool IsKnown = Living.count(&I);
      Watched &Own = watch(I);
      bool HasMoved = Own.Block != &Block && !Own.IsNew;
      notePlace(Own, I);
      if (!IsKnown || HasMoved)
        add(IsKnown ? "moved" : "created", Own, 0);
    }
  }
  for (; CaughtUp < Edits.size(); ++CaughtUp)
    Edits[CaughtUp].Version = Version;
}

std::string EditWatcher::resolved(StringRef Text) const {
  std::string Out;
  rewriteReferences(Text, Out, [&](char Sigil, StringRef &Rest) {
    StringRef After = Rest;
    uint32_t Serial;
    if (Sigil != '%' || Ids.consumeTypeAddress(Rest, Out) ||
        !After.consume_front(SerialPrefix) || !consumeNumber(After, Serial))
      return;
    const std::string &Spelling = Values[Serial].Spelling;
    Out += Spelling.empty() ? utostr(FreshUnseen + Serial) : Spelling;
    Rest = After;
  });
  return Out;
}

void EditWatcher::write(json::OStream &Out) {
  Stacks.write(Out);
  Out.attributeArray("edits", [&] {
    // What a pass builds and throws away was never part of the IR.
    for (const Edit &Each : Edits)
      if (const Watched &Subject = *Each.Subject; Subject.Block)
        Out.value({Each.Event, Each.Owner ? Each.Owner : Subject.Owner,
                   Subject.Id, Each.Version, Each.Stack,
                   Subject.Id ? "" : resolved(Subject.Text),
                   resolved(Each.Replacement)});
  });
}

} // namespace px
