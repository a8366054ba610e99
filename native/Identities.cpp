#include "Identities.h"
#include "Parts.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRPrintingPasses.h"

using namespace llvm;

namespace px {

Identity::Identity(const Value &V, Identities &All)
    : CallbackVH(&V), All(All) {}

void Identity::deleted() {
  All.Disturbed.insert(Owner);
  if (Home)
    All.Bereaved.insert(Home);
  All.forget(getValPtr());
}

void Identity::allUsesReplacedWith(Value *New) {
  if (isa<Instruction>(getValPtr()))
    All.Replacements.emplace_back(Id, New);
  if (isa<Argument>(getValPtr()) && isa<Argument>(New) && !All.find(New))
    All.ReplacedArguments.try_emplace(New, *this);
}

Identity *Identities::find(const Value *V) const {
  auto Entry = Known.find(V);
  return Entry == Known.end() ? nullptr : Entry->second.get();
}

void Identities::forget(const Value *V) { Known.erase(V); }

Identity &Identities::meet(const Value &V, const Traits *Heir) {
  std::unique_ptr<Identity> &Self = Known[&V];
  if (!Self) {
    Self = std::make_unique<Identity>(V, *this);
    if (Heir)
      static_cast<Traits &>(*Self) = *Heir;
    else
      Self->Id = ++LastId;
    Relabelled.insert(&V);
  }
  return *Self;
}

void Identities::transfer(const Value &From, const Value &To) {
  const Identity &Old = *find(&From);
  Identity &New = meet(To, &Old);
  New.Owner = Old.Owner;
  New.Inside = Old.Inside;
  New.Parts = New.Logged = 0;
  forget(&From);
}

static std::string quoted(StringRef Name) {
  std::string Text;
  raw_string_ostream Out(Text);
  printLLVMNameWithoutPrefix(Out, Name);
  return Text;
}

void Identities::label(const Value &V, Identity &Self, uint32_t &Counter) {
  StringRef Name = V.getName();
  uint64_t Hashed = Name.empty() ? 0 : hashOf(Name);
  bool IsNew = std::exchange(Self.Name, Hashed) != Hashed;
  bool IsVoid = V.getType()->isVoidTy();
  if (Name.empty() && !IsVoid && Self.Counter != &Counter) {
    Self.Number = Counter++;
    Self.Counter = &Counter;
    IsNew = true;
  }
  if (IsNew)
    Relabelled.insert(&V);
  if (!IsVoid && (IsNew || Self.Spelling.empty()))
    Self.Spelling = Name.empty() ? itostr(Self.Number) : quoted(Name);
}

void Identities::spell(const Value &V, std::string &Text) const {
  const Identity *Self = find(&V);
  // A global may have been renamed out of sight of the functions last scanned.
  if (Self &&
      !(isa<GlobalValue>(V) && Self->Name && Self->Name != hashOf(V.getName())))
    Text += Self->Spelling;
  else
    Text += V.hasName() ? quoted(V.getName()) : "<badref>";
}

Identity &Identities::identify(const GlobalValue &G) {
  Identity &Self = meet(G, nullptr);
  Self.Owner = Self.Id;
  label(G, Self, GlobalCounter);
  if (!Self.Inside)
    Self.Inside = &Counters[nameOf(G)];
  return Self;
}

Identity &Identities::identify(const Value &V, const Identity &Parent,
                               const Traits *Heir) {
  Identity &Self = meet(V, Heir);
  if (auto Old = ReplacedArguments.find(&V); Old != ReplacedArguments.end()) {
    if (isa<Argument>(V) && Old->second.Counter == Parent.Inside) {
      Self.Number = Old->second.Number;
      Self.Counter = Old->second.Counter;
    }
    ReplacedArguments.erase(Old);
  }
  // The log keeps each function apart, so a value that moves is written anew.
  if (uint32_t From = std::exchange(Self.Owner, Parent.Id);
      From && From != Parent.Id) {
    Self.Logged = 0;
    Relabelled.insert(&V);
  }
  label(V, Self, *Parent.Inside);
  return Self;
}

std::string Identities::nameOf(const Value &V) const {
  if (!V.hasName() || V.getName().starts_with(PinPrefix)) {
    const Identity *Self = find(&V);
    return Self ? itostr(Self->Number) : "?";
  }
  // Quoted as in IR, so that it cannot be taken for an unnamed value.
  if (all_of(V.getName(), isDigit))
    return '"' + V.getName().str() + '"';
  return V.getName().str();
}

} // namespace px
