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
        WatchedValue &Entry = watch(I);
        Entry.IsNew = false;
        notePlace(Entry, I);
      }
}

/// Returns the entry for V, creating it if necessary, with its id and spelling
/// up to date.
EditWatcher::WatchedValue &EditWatcher::watch(Value &V) {
  WatchedValue *&Entry = LiveValues[&V];
  if (!Entry) {
    Entry = &Values.emplace_back(V, *this);
    Entry->Serial = Values.size() - 1;
    Entry->IsInstruction = isa<Instruction>(V);
  }
  if (const Identity *Ident = Ids.find(&V)) {
    Entry->Id = Ident->Id;
    Entry->Spelling = Ident->Spelling;
  } else if (V.hasName()) {
    Entry->Spelling = quotedName(V.getName());
  }
  return *Entry;
}

/// Notes the block and function that I is in now.
void EditWatcher::notePlace(WatchedValue &Entry, Instruction &I) {
  Entry.Block = I.getParent();
  if (const Identity *Function = Ids.find(I.getParent()->getParent()))
    Entry.Owner = Function->Id;
}

void EditWatcher::addEvent(StringRef Event, const WatchedValue &Subject,
                           unsigned Stack, std::string Replacement) {
  Edits.push_back({Event, &Subject, Stack, Subject.IsNew ? 0 : Subject.Owner, 0,
                   std::move(Replacement)});
}

void EditWatcher::constructed(Instruction &I) {
  noteFinishedTexts();
  WatchedValue &Entry = watch(I);
  // I may be deleted before the next hook can print it, as an `unreachable`
  // often is.
  Entry.Text = I.getOpcodeName();
  Unprinted.push_back(&Entry);
  addEvent("created", Entry, Stacks.capture());
  if (I.getParent())
    notePlace(Entry, I);
}

void EditWatcher::placed(Instruction &I) {
  noteFinishedTexts();
  if (!LiveValues.count(&I))
    return constructed(I);
  WatchedValue &Entry = watch(I);
  notePlace(Entry, I);
  if (!Entry.IsNew)
    addEvent("moved", Entry, Stacks.capture());
}

void EditWatcher::aboutToRemove(Instruction &I) {
  noteFinishedTexts();
  if (LiveValues.count(&I)) {
    notePlace(watch(I), I);
    noteText(I);
  }
}

void EditWatcher::changed(Instruction &I) {
  noteFinishedTexts();
  if (LiveValues.count(&I))
    addEvent("changed", watch(I), Stacks.capture());
}

void EditWatcher::WatchedValue::deleted() {
  Watcher.LiveValues.erase(getValPtr());
  setValPtr(nullptr);
  if (IsInstruction)
    Watcher.addEvent("deleted", *this, Watcher.Stacks.capture());
}

void EditWatcher::WatchedValue::allUsesReplacedWith(Value *New) {
  // The uses of dead code are turned to poison, which is not a real
  // replacement.
  if (!IsInstruction || isa<PoisonValue>(New))
    return;
  unsigned Stack = Watcher.Stacks.capture();
  withoutHooks([&] {
    Watcher.noteFinishedTexts();
    Watcher.noteText(*cast<Instruction>(getValPtr()));
    Watcher.addEvent("replaced", *this, Stack, Watcher.referenceTo(*New));
  });
}

/// Returns V as an operand. A local value is named by its serial, since its
/// final name may not be known yet.
std::string EditWatcher::referenceTo(Value &V) {
  if (isLocal(V))
    return ("%" + SerialPrefix + Twine(watch(V).Serial)).str();
  if (const Identity *Ident = Ids.find(&V))
    return "@" + Ident->Spelling;
  return printed([&](raw_ostream &Out) { V.printAsOperand(Out); });
}

/// Prints the instructions whose construction has finished since the last hook.
void EditWatcher::noteFinishedTexts() {
  for (WatchedValue *Entry : std::exchange(Unprinted, {}))
    if (Value *V = *Entry)
      noteText(*cast<Instruction>(V));
}

/// Stores the text of I, unless the log will have it or some operand is not
/// set.
void EditWatcher::noteText(Instruction &I) {
  WatchedValue &Entry = watch(I);
  auto *Phi = dyn_cast<PHINode>(&I);
  if (Entry.Id || is_contained(I.operand_values(), nullptr) ||
      (Phi && is_contained(Phi->blocks(), nullptr)))
    return;
  Entry.Text =
      printDetached(I, [&](Value &V) { return referenceTo(V).substr(1); });
}

void EditWatcher::catchUp(ArrayRef<BasicBlock *> Blocks, uint32_t Version) {
  Unprinted.clear();
  for (BasicBlock &Block : make_pointee_range(Blocks)) {
    if (LiveValues.count(&Block))
      watch(Block);
    for (Instruction &I : Block) {
      bool IsKnown = LiveValues.count(&I);
      WatchedValue &Entry = watch(I);
      bool HasMoved = Entry.Block != &Block && !Entry.IsNew;
      notePlace(Entry, I);
      if (!IsKnown || HasMoved)
        addEvent(IsKnown ? "moved" : "created", Entry, 0);
    }
  }
  for (; EditsWithVersion < Edits.size(); ++EditsWithVersion)
    Edits[EditsWithVersion].Version = Version;
}

/// Returns Text with each serial replaced by the value's name or number.
std::string EditWatcher::withFinalNames(StringRef Text) const {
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
    // Skip instructions that were never in a block, and so never part of the
    // IR.
    for (const EditEvent &Edit : Edits)
      if (const WatchedValue &Subject = *Edit.Subject; Subject.Block)
        Out.value({Edit.Event, Edit.Owner ? Edit.Owner : Subject.Owner,
                   Subject.Id, Edit.Version, Edit.Stack,
                   Subject.Id ? "" : withFinalNames(Subject.Text),
                   withFinalNames(Edit.Replacement)});
  });
}

} // namespace px
