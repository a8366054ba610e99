#include "record/Identities.h"
#include "record/Handover.h"
#include "record/Hash.h"
#include "record/PrintedText.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {

static constexpr uint32_t GlobalSeries = 1;

void Identity::deleted() {
  if (All.OnDeletion)
    All.OnDeletion(*this);
  if (Owner == Id)
    All.noteDeparture(*this);
  All.forget(getValPtr());
}

void Identity::allUsesReplacedWith(Value *New) {
  if (isa<Instruction>(getValPtr()))
    All.Replacements.emplace_back(Id, New);
  if (isa<Argument>(getValPtr()) && isa<Argument>(New) && !All.find(New))
    All.ReplacedArguments.try_emplace(New, *this);
}

void Identities::forgetAllValues() {
  for (auto [V, Ident] : Known) {
    Ident->~Identity();
    Allocator.Deallocate(Ident);
  }
  Known.clear();
  Departed.clear();
}

void Identities::forgetModule() {
  OnDeletion = nullptr;
  forgetAllValues();
  NodeNumbers.clear();
  Types.clear();
}

void Identities::transfer(Handover &State) {
  State.transfer(NextNumbers, SeriesByFunction, LastId, NextNodeNumber,
                 NextTypeNumber);
}

std::pair<Identity *, bool> Identities::findOrCreate(const Value &V) {
  auto [Entry, IsNew] = Known.try_emplace(&V);
  if (IsNew) {
    Entry->second = new (Allocator.Allocate()) Identity(V, *this);
    markRelabelled(*Entry->second);
  }
  return {Entry->second, IsNew};
}

void Identities::forget(const Value *V) {
  auto Entry = Known.find(V);
  if (Entry == Known.end())
    return;
  Entry->second->~Identity();
  Allocator.Deallocate(Entry->second);
  Known.erase(Entry);
}

void Identities::noteDeparture(const ValueRecord &Record) {
  if (!Record.Name || !Departed.insert({Record.Name, Record}).second)
    Departed.insert({Record.Id, Record});
}

void Identities::depart(const GlobalValue &G) {
  if (const Identity *Ident = find(&G))
    noteDeparture(*Ident);
  forget(&G);
}

std::vector<uint32_t> Identities::takeDeparted() {
  std::vector<uint32_t> Ids;
  for (auto &[Key, Record] : Departed.takeVector())
    if (Record.Id)
      Ids.push_back(Record.Id);
  return Ids;
}

void Identities::markRelabelled(Identity &Ident) {
  if (!std::exchange(Ident.IsRelabelled, true))
    Relabelled.push_back(Ident);
}

void Identities::commit() {
  for (const Value *V : Relabelled)
    if (Identity *Ident = find(V))
      Ident->IsRelabelled = false;
  Relabelled.clear();
  Replacements.clear();
  ReplacedArguments.clear();
}

void Identities::label(const Value &V, Identity &Ident, uint32_t Series) {
  StringRef Name = V.getName();
  uint64_t NameHash = Name.empty() ? 0 : hashOf(Name);
  bool IsNew = std::exchange(Ident.Name, NameHash) != NameHash;
  bool IsVoid = V.getType()->isVoidTy();
  if (Name.empty() && !IsVoid && Ident.Series != Series) {
    Ident.Number = NextNumbers[Series]++;
    Ident.Series = Series;
    IsNew = true;
  }
  if (IsNew)
    markRelabelled(Ident);
  if (!IsVoid && (IsNew || Ident.Spelling.empty()))
    Ident.Spelling = Name.empty() ? utostr(Ident.Number) : quotedName(Name);
}

void Identities::restore(const Value &V, const ValueRecord &Record) {
  Identity &Ident = *findOrCreate(V).first;
  static_cast<ValueRecord &>(Ident) = Record;
  Ident.Fields = 0;
  Ident.Spelling.clear();
}

Identity &Identities::assign(const Value &V, const ValueRecord &Record) {
  restore(V, Record);
  Identity &Ident = *find(&V);
  label(V, Ident, Record.Series);
  return Ident;
}

Identity &Identities::identify(const GlobalValue &G) {
  auto [Ident, IsNew] = findOrCreate(G);
  if (IsNew) {
    auto Old =
        G.hasName() ? Departed.find(hashOf(G.getName())) : Departed.end();
    if (Old != Departed.end() && Old->second.IsFunction == isa<Function>(G))
      static_cast<ValueRecord &>(*Ident) = std::exchange(Old->second, {});
    Ident->IsFunction = isa<Function>(G);
    if (!Ident->Id)
      Ident->Owner = Ident->Id = freshId();
  }
  label(G, *Ident, GlobalSeries);
  if (!Ident->InnerSeries && isa<Function>(G)) {
    auto [Entry, IsNewSeries] =
        SeriesByFunction.try_emplace(nameOf(G), NextNumbers.size());
    if (IsNewSeries)
      NextNumbers.push_back(FirstLocal);
    Ident->InnerSeries = Entry->second;
  }
  return *Ident;
}

Identity &Identities::identify(const Value &V, const Identity &Parent) {
  auto [Ident, IsNew] = findOrCreate(V);
  if (IsNew) {
    Ident->Id = freshId();
    auto Old =
        isa<Argument>(V) ? ReplacedArguments.find(&V) : ReplacedArguments.end();
    if (Old != ReplacedArguments.end() &&
        Old->second.Series == Parent.InnerSeries) {
      Ident->Number = Old->second.Number;
      Ident->Series = Old->second.Series;
    }
  }
  // The log keeps each function apart, so a value that moves is written anew.
  if (std::exchange(Ident->Owner, Parent.Id) != Parent.Id) {
    Ident->Logged = Ident->Fields = 0;
    markRelabelled(*Ident);
  }
  label(V, *Ident, Parent.InnerSeries);
  return *Ident;
}

std::string Identities::nameOf(const Value &V) const {
  if (!V.hasName()) {
    const Identity *Ident = find(&V);
    return Ident ? utostr(Ident->Number) : "?";
  }
  // Quoted as in IR, so that it cannot be taken for an unnamed value.
  if (all_of(V.getName(), isDigit))
    return '"' + V.getName().str() + '"';
  return V.getName().str();
}

uint64_t Identities::spell(const Value &V, std::string &Text) const {
  if (const Identity *Ident = find(&V)) {
    Text += Ident->Spelling;
    return Ident->Name;
  }
  Text += V.hasName() ? quotedName(V.getName()) : "<badref>";
  return V.hasName() ? hashOf(V.getName()) : 0;
}

uint32_t Identities::numberOf(const MDNode &Node) {
  auto [Entry, IsNew] = NodeNumbers.try_emplace(&Node, NextNodeNumber);
  NextNodeNumber += IsNew;
  return Entry->second;
}

uint32_t Identities::numberOf(const StructType &Type) {
  std::optional<uint32_t> &Number = Types[&Type].Number;
  if (!Number)
    Number = NextTypeNumber++;
  return *Number;
}

uint32_t Identities::idOf(const StructType &Type) {
  uint32_t &Id = Types[&Type].Id;
  if (!Id)
    Id = freshId();
  return Id;
}

bool Identities::consumeTypeAddress(StringRef &Rest, std::string &Text) const {
  StringRef After = Rest;
  uint64_t Address;
  if (!After.consume_front("\"type 0x") || After.consumeInteger(16, Address))
    return false;
  auto Entry = Types.find(reinterpret_cast<const void *>(Address));
  if (Entry == Types.end() || !Entry->second.Number)
    return false;
  appendNumber(Text, *Entry->second.Number);
  Rest = After.drop_front();
  return true;
}

} // namespace px
