#include "record/fast/StateTable.h"

#include "llvm/IR/ValueSymbolTable.h"

using namespace llvm;

namespace px {

StateTable::StateTable(const ChangeDetector::Context &C,
                       Attribution &Attributor)
    : C(C), Ids(C.Writer.Ids), Attributor(Attributor),
      ListVerifiedAt(UINT32_MAX - 1) {
  Ids.OnDeletion = [this](const Identity &Ident) { valueDeleted(Ident); };
}

GlobalState *StateTable::find(const Value *G) const {
  const Identity *Ident = Ids.find(G);
  auto Entry = Ident ? Globals.find(Ident->Id) : Globals.end();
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
  B.Id = Id;
  if (Id)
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

/// Notes that the global of State is gone. LeftSymbolTable says whether the
/// module's symbol table has lost a name as a result.
void StateTable::noteDeparture(GlobalState &State, bool LeftSymbolTable) {
  State.Global = nullptr;
  State.noteDifference(State.AllVerifiedAt);
  if (LeftSymbolTable)
    --ExpectedSymbolCount;
  LastListSummary = 0;
}

/// Called when LLVM deletes an identified value. Marks its global as gone, or
/// its block as dirty.
void StateTable::valueDeleted(const Identity &Ident) {
  if (Ident.Owner == Ident.Id) {
    if (GlobalState *State = find(Ident))
      noteDeparture(*State, Ident.Name);
  } else if (BlockState *B = blockOf(Ident)) {
    // The watchpoints cannot be trusted now: a new value may get the same
    // address and look just like the deleted one.
    B->Owner->noteDifference(*B);
    if (Ident.Id == B->Id)
      B->Block = nullptr;
    FunctionsWithDeletions.insert(B->Owner);
  }
}

void StateTable::markDeleted(GlobalState &State) {
  GlobalValue &G = *State.Global;
  noteDeparture(State, Ids.find(&G)->Name && (!G.hasName() || !G.getParent()));
  Ids.depart(G);
}

void StateTable::removeDeparted() {
  for (uint32_t Id : Ids.takeDeparted()) {
    GlobalState &State = *Globals.at(Id);
    Attributor.noteEdit(Subject::Global, C.Writer.find(Id)->Serial,
                        *State.DiffersSince);
    C.Writer.remove(Id);
    dropAllBlocks(State);
    State.Header = {};
  }
}

/// Returns the state of a global that is in the module, creating and queueing
/// it if necessary. This does not place the global in the log's list.
GlobalState &StateTable::getOrCreateState(GlobalValue &G) {
  uint32_t Id = Ids.identify(G).Id;
  std::unique_ptr<GlobalState> &State = Globals[Id];
  if (!State) {
    State = std::make_unique<GlobalState>();
    State->Id = Id;
    State->FlagsVerifiedAt = State->HeaderVerifiedAt = State->AllVerifiedAt =
        Attributor.now();
  }
  // The global is new, or has taken over the identity of a deleted one.
  if (std::exchange(State->Global, &G) != &G) {
    State->LastCheckNumber = 0;
    State->IsHeaderDirty = true;
    State->Names = {};
    ExpectedSymbolCount += G.hasName();
    enqueue(*State);
  }
  return *State;
}

/// Returns the last live global before G, or null. The lists of variables,
/// aliases, ifuncs and functions are numbered 0 to 3 and treated as one
/// sequence. List is G's list; if G is null, the search starts at the end of
/// List.
GlobalValue *StateTable::previousPresent(GlobalValue *G, int List) const {
  auto FindPrevious = [&](auto Range) -> GlobalValue * {
    using Element = std::remove_reference_t<decltype(*Range.begin())>;
    auto Position = G ? cast<Element>(G)->getIterator() : Range.end();
    while (Position != Range.begin())
      if (C.Dead.isPresent(*--Position, C.M))
        return &*Position;
    return nullptr;
  };
  GlobalValue *Previous = nullptr;
  if (List == 0)
    Previous = FindPrevious(C.M.globals());
  else if (List == 1)
    Previous = FindPrevious(C.M.aliases());
  else if (List == 2)
    Previous = FindPrevious(C.M.ifuncs());
  else
    Previous = FindPrevious(C.M.functions());
  if (Previous || List == 0)
    return Previous;
  return previousPresent(nullptr, List - 1);
}

/// Returns the number of the list that holds G, as previousPresent() counts
/// them.
static int listOf(const GlobalValue &G) {
  if (isa<GlobalVariable>(G))
    return 0;
  if (isa<GlobalAlias>(G))
    return 1;
  if (isa<GlobalIFunc>(G))
    return 2;
  return 3;
}

GlobalState *StateTable::findOrCreate(GlobalValue &G) {
  if (GlobalState *Known = find(&G))
    return Known;
  if (!C.Dead.isPresent(G, C.M))
    return nullptr;
  // The globals just before G may be new too, and must be placed first.
  SmallVector<GlobalValue *> New;
  GlobalValue *Previous = &G;
  for (; Previous && !find(Previous);
       Previous = previousPresent(Previous, listOf(*Previous)))
    New.push_back(Previous);
  uint32_t After = Previous ? find(Previous)->Id : 0;
  for (GlobalValue *NewGlobal : reverse(New)) {
    GlobalState &State = getOrCreateState(*NewGlobal);
    C.Writer.place(State.Id, std::exchange(After, State.Id));
    BySerial[C.Writer.find(State.Id)->Serial] = &State;
  }
  return find(&G);
}

/// Hashes the size of the symbol table and the last element of each list.
uint64_t StateTable::listSummary() const {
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
      findOrCreate(*Last);
  if (ExpectedSymbolCount != C.M.getValueSymbolTable().size())
    readList();
  LastListSummary = listSummary();
}

void StateTable::readList() {
  for (auto &[Id, State] : Globals)
    if (State->Global && !C.Dead.isPresent(*State->Global, C.M))
      markDeleted(*State);
  std::vector<GlobalState *> Present;
  for (GlobalValue &G : globalsInOrder(C.M))
    if (C.Dead.isPresent(G, C.M)) {
      Present.push_back(&getOrCreateState(G));
      if (Ids.find(&G)->IsRelabelled)
        enqueue(*Present.back());
    }
  // The summary is compared at every check, so if it differs, the last step
  // added the new globals.
  bool SummaryChanged = hasListChanged();
  removeDeparted();
  uint32_t After = 0;
  bool IsStray = false;
  for (GlobalState *State : Present) {
    bool IsNew = !C.Writer.find(State->Id);
    if (C.Writer.place(State->Id, std::exchange(After, State->Id)))
      IsStray |= !IsNew || !SummaryChanged;
    BySerial[C.Writer.find(State->Id)->Serial] = State;
  }
  if (IsStray)
    Attributor.noteEdit(Subject::GlobalList, 0, ListVerifiedAt);
  ListVerifiedAt = Attributor.now();
  LastListSummary = listSummary();
  ExpectedSymbolCount = C.M.getValueSymbolTable().size();
}

} // namespace px
