#include "record/fast/StateTable.h"

#include "llvm/IR/ValueSymbolTable.h"

using namespace llvm;

namespace px {

StateTable::StateTable(const ChangeDetector::Context &C, Attribution &Blame)
    : C(C), Ids(C.Writer.Ids), Blame(Blame), ListVerifiedAt(UINT32_MAX - 1) {
  Ids.OnDeletion = [this](const Identity &Self) { valueDeleted(Self); };
}

GlobalState *StateTable::find(const Value *G) const {
  const Identity *Self = Ids.find(G);
  auto Entry = Self ? Globals.find(Self->Id) : Globals.end();
  return Entry == Globals.end() || Entry->second->Global != G
             ? nullptr
             : Entry->second.get();
}

GlobalState *StateTable::findBySerial(uint32_t Serial) const {
  return BySerial.lookup(Serial);
}

void StateTable::enqueue(GlobalState &State) {
  if (!std::exchange(State.IsQueued, true))
    Queue.push_back(&State);
}

void StateTable::setId(BlockState &B, uint32_t Id) {
  if (B.Id != Id && Blocks.lookup(B.Id) == &B)
    Blocks.erase(B.Id);
  if ((B.Id = Id))
    Blocks[Id] = &B;
}

void StateTable::dropFormerBlocks(GlobalState &State) {
  for (std::unique_ptr<BlockState> &B : State.FormerBlocks)
    setId(*B, 0);
  State.FormerBlocks.clear();
  State.FormerOrder.reset();
}

void StateTable::dropAllBlocks(GlobalState &State) {
  for (std::unique_ptr<BlockState> &B : std::exchange(State.Blocks, {}))
    setId(*B, 0);
  dropFormerBlocks(State);
  State.forgetReferencedGlobals();
  State.Names = {};
}

void StateTable::noteDeparture(GlobalState &State, bool LeftSymbolTable) {
  State.Global = nullptr;
  State.touch(State.AllVerifiedAt);
  Symbols -= LeftSymbolTable;
  ListOutline = 0;
}

void StateTable::valueDeleted(const Identity &Self) {
  if (Self.Owner == Self.Id) {
    if (GlobalState *State = find(Self))
      noteDeparture(*State, Self.Name);
  } else if (BlockState *B = blockOf(Self)) {
    // A new value may be given its address, and look just like it.
    B->Owner->touch(*B);
    if (Self.Id == B->Id)
      B->Block = nullptr;
    WithDeletions.insert(B->Owner);
  }
}

void StateTable::retire(GlobalState &State) {
  GlobalValue &G = *State.Global;
  noteDeparture(State, Ids.find(&G)->Name && (!G.hasName() || !G.getParent()));
  Ids.depart(G);
}

void StateTable::removeDeparted() {
  for (uint32_t Id : Ids.takeDeparted()) {
    GlobalState &State = *Globals.at(Id);
    Blame.noteEdit(Subject::Global, C.Writer.find(Id)->Serial,
                   *State.TouchedSince);
    C.Writer.remove(Id);
    dropAllBlocks(State);
    State.Header = {};
  }
}

/// The state of a global that is present, which is made if need be.
GlobalState &StateTable::stateFor(GlobalValue &G) {
  uint32_t Id = Ids.identify(G).Id;
  std::unique_ptr<GlobalState> &State = Globals[Id];
  if (!State) {
    State = std::make_unique<GlobalState>();
    State->Id = Id;
    State->FlagsVerifiedAt = State->HeaderVerifiedAt = State->AllVerifiedAt =
        Blame.now();
  }
  // It is new, or it has taken the identity of one that departed.
  if (std::exchange(State->Global, &G) != &G) {
    State->CheckedIn = 0;
    State->IsHeaderDirty = true;
    State->Names = {};
    Symbols += G.hasName();
    enqueue(*State);
  }
  return *State;
}

/// The lists of variables, aliases, ifuncs and functions count as one, and are
/// numbered from 0. With no G, this is the last global up to the end of List.
GlobalValue *StateTable::previousPresent(GlobalValue *G, int List) const {
  auto Before = [&](auto Range) -> GlobalValue * {
    using Element = std::remove_reference_t<decltype(*Range.begin())>;
    auto At = G ? cast<Element>(G)->getIterator() : Range.end();
    while (At != Range.begin())
      if (C.Dead.isPresent(*--At, C.M))
        return &*At;
    return nullptr;
  };
  GlobalValue *Found = List == 0   ? Before(C.M.globals())
                       : List == 1 ? Before(C.M.aliases())
                       : List == 2 ? Before(C.M.ifuncs())
                                   : Before(C.M.functions());
  return Found || !List ? Found : previousPresent(nullptr, List - 1);
}

static int listOf(const GlobalValue &G) {
  return isa<GlobalVariable>(G) ? 0
         : isa<GlobalAlias>(G)  ? 1
         : isa<GlobalIFunc>(G)  ? 2
                                : 3;
}

GlobalState *StateTable::findOrAdopt(GlobalValue &G) {
  if (GlobalState *Known = find(&G))
    return Known;
  if (!C.Dead.isPresent(G, C.M))
    return nullptr;
  // Those just before it may be new too, and are placed first.
  SmallVector<GlobalValue *> New;
  GlobalValue *Previous = &G;
  for (; Previous && !find(Previous);
       Previous = previousPresent(Previous, listOf(*Previous)))
    New.push_back(Previous);
  uint32_t After = Previous ? find(Previous)->Id : 0;
  for (GlobalValue *Each : reverse(New)) {
    GlobalState &State = stateFor(*Each);
    C.Writer.place(State.Id, std::exchange(After, State.Id));
    BySerial[C.Writer.find(State.Id)->Serial] = &State;
  }
  return find(&G);
}

uint64_t StateTable::listOutline() const {
  Hash H;
  H.word(C.M.getValueSymbolTable().size());
  H.address(std::prev(C.M.global_end()).getNodePtr());
  H.address(std::prev(C.M.alias_end()).getNodePtr());
  H.address(std::prev(C.M.ifunc_end()).getNodePtr());
  H.address(std::prev(C.M.end()).getNodePtr());
  return H.Sum;
}

void StateTable::readListEnds() {
  for (int List = 0; List < 4; ++List)
    if (GlobalValue *Last = previousPresent(nullptr, List))
      findOrAdopt(*Last);
  if (Symbols != C.M.getValueSymbolTable().size())
    readList();
  ListOutline = listOutline();
}

void StateTable::readList() {
  for (auto &[Id, State] : Globals)
    if (State->Global && !C.Dead.isPresent(*State->Global, C.M))
      retire(*State);
  std::vector<GlobalState *> Present;
  for (GlobalValue &G : globalsInOrder(C.M))
    if (C.Dead.isPresent(G, C.M)) {
      Present.push_back(&stateFor(G));
      if (Ids.find(&G)->IsRelabelled)
        enqueue(*Present.back());
    }
  // Whatever changes the outline is found at the step that did it.
  bool IsAnnounced = hasListChanged();
  removeDeparted();
  uint32_t After = 0;
  bool IsStray = false;
  for (GlobalState *State : Present) {
    bool IsNew = !C.Writer.find(State->Id);
    if (C.Writer.place(State->Id, std::exchange(After, State->Id)))
      IsStray |= !IsNew || !IsAnnounced;
    BySerial[C.Writer.find(State->Id)->Serial] = State;
  }
  if (IsStray)
    Blame.noteEdit(Subject::GlobalList, 0, ListVerifiedAt);
  ListVerifiedAt = Blame.now();
  ListOutline = listOutline();
  Symbols = C.M.getValueSymbolTable().size();
}

} // namespace px
