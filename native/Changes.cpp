#include "Changes.h"
#include "Parts.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/ValueSymbolTable.h"

using namespace llvm;

namespace px {
namespace {

/// The order in which LLVM prints globals, and numbers the unnamed ones.
auto inOrder(Module &M) {
  return concat<GlobalValue>(M.globals(), M.aliases(), M.ifuncs(),
                             M.functions());
}

uint64_t hashHeader(const GlobalValue &G) {
  Hash H;
  parts::header(G, H);
  for (const Value *Operand : G.operand_values())
    H.value(Operand);
  return H.Sum;
}

/// A function's arguments, then each block and that block's instructions.
std::vector<Value *> valuesIn(GlobalValue &G) {
  std::vector<Value *> Values;
  auto *F = dyn_cast<Function>(&G);
  if (!F || F->empty())
    return Values;
  for (Argument &A : F->args())
    Values.push_back(&A);
  for (BasicBlock &Block : *F) {
    Values.push_back(&Block);
    for (Instruction &I : Block)
      Values.push_back(&I);
  }
  return Values;
}

} // namespace

Changes::Changes(Module &M, Log &Out, MachineModuleInfo *MMI, Changes *Earlier)
    : M(M), Out(Out), MMI(MMI),
      SharedIds(Earlier ? Earlier->SharedIds : std::make_shared<Identities>()),
      Ids(*SharedIds), Print(M, Ids, Earlier ? Earlier->Print.nextNumber() : 0),
      Metadata(Print), Describe(Ids, Print, Metadata, Out),
      DescribeMachine(M, Ids, Print, Metadata, Out),
      Types(M.getIdentifiedStructTypes()),
      Version(Earlier ? Earlier->Version : 0) {
  if (Earlier)
    for (auto [Old, New] : zip(inOrder(Earlier->M), inOrder(M))) {
      for (auto [From, To] : zip(valuesIn(Old), valuesIn(New)))
        Ids.transfer(*From, *To);
      Ids.transfer(Old, New);
    }
  for (GlobalValue &G : inOrder(M))
    Ids.identify(G);
  scanModule();
}

Memory *Changes::memoryOf(const Value *G) const {
  Memory *Last = ByAddress.lookup(G);
  // It may be that of a deleted global, which was at the same address.
  return Last && Last->Global ? Last : nullptr;
}

bool Changes::isPresent(const GlobalValue &G) const {
  // A declaration with a definition's linkage is a shell that awaits erasing.
  return G.getParent() == &M && !Condemned.contains(&G) &&
         (!G.isDeclaration() || G.hasValidDeclarationLinkage());
}

void Changes::condemn(StringRef Name) {
  auto Condemn = [&](Function *F) {
    if (F && F->isDiscardableIfUnused() && F->hasZeroLiveUses() &&
        memoryOf(F)) {
      Condemned.insert(F);
      Ids.Disturbed.insert(Ids.find(F)->Id);
    }
  };
  if (!Name.empty())
    return Condemn(M.getFunction(Name));
  for (Function &F : M)
    if (!F.hasName())
      Condemn(&F);
}

/// Moves when a global is added or removed, and costs nothing.
uint64_t Changes::outline() const {
  Hash H;
  H.word(M.getValueSymbolTable().size());
  H.address(M.empty() ? nullptr : &M.getFunctionList().back());
  H.address(M.global_empty() ? nullptr : &*std::prev(M.global_end()));
  H.word(M.getModuleInlineAsm().size());
  for (const NamedMDNode &Named : M.named_metadata())
    H.word(Named.getNumOperands());
  return H.Sum;
}

/// Null for a global that is new, or that has become machine code.
Memory *Changes::watched(const Value *G) const {
  Memory *Last = memoryOf(G);
  return Last && Last->Summary.What != Kind::Machine ? Last : nullptr;
}

/// Adds G to Due if it may have changed, and the globals it names to Named.
void Changes::glance(GlobalValue &G, Globals &Due, Globals &Named) {
  if (Memory *Last = watched(&G); Last && Last->glance(Ids, Named))
    Due.insert(&G);
}

/// Makes all of G due, since it may name a global that is new or renamed.
void Changes::reopen(GlobalValue &G, Globals &Due) {
  if (Memory *Last = watched(&G)) {
    Last->markAll();
    Due.insert(&G);
  }
}

/// Walks the list of globals, and adds the new ones to Due. Tells whether any
/// was renamed.
bool Changes::survey(Globals &Due) {
  bool Renamed = false;
  for (GlobalValue &G : M.global_values()) {
    if (!isPresent(G))
      continue;
    std::unique_ptr<Memory> &Last = Memories[Ids.identify(G).Id];
    if (!Last) {
      Last = std::make_unique<Memory>();
      Last->Global = Last->Address = &G;
      ByAddress[&G] = Last.get();
      Due.insert(&G);
    } else if (Ids.Relabelled.contains(&G)) {
      Renamed = true;
    }
    if (Version && !G.hasName() && Ids.Relabelled.contains(&G))
      Print.pin(G);
    Last->Name = hashOf(G.getName());
  }
  Outline = outline();
  return Renamed;
}

bool Changes::typesWereRenamed() {
  Hash Names;
  for (StructType *T : Types)
    Names.word(hashOf(T->getName()));
  return std::exchange(TypeNames, Names.Sum) != Names.Sum;
}

void Changes::scan(ArrayRef<WeakVH> Functions) {
  if (MMI && Functions[0] && recordMachineCode(*cast<Function>(Functions[0])))
    return finishScan();
  Globals Unit, Due, Named;
  for (Value *F : Functions)
    if (F && isPresent(*cast<Function>(F)))
      Unit.insert(cast<Function>(F));
  // A new value may sit at a deleted one's address, and look like it.
  for (uint32_t Id : Ids.Disturbed)
    if (auto Entry = Memories.find(Id); Entry != Memories.end()) {
      auto *G = cast_or_null<GlobalValue>(Entry->second->Global);
      if (!G || !isPresent(*G)) {
        retire(Id);
        continue;
      }
      Unit.insert(G);
      Due.insert(G);
    }
  bool Strangers = false;
  for (GlobalValue *G : Unit) {
    glance(*G, Due, Named);
    Named.insert(G);
  }
  for (GlobalValue *G : Named) {
    Memory *Last = memoryOf(G);
    if (!Last)
      Strangers |= isPresent(*G);
    else if (Last->Name != hashOf(G->getName()))
      Strangers = true;
    else if (!Unit.contains(G) && Last->Header != hashHeader(*G))
      Due.insert(G);
  }
  bool Surveyed = Strangers || Outline != outline();
  if (Surveyed && survey(Due))
    for (GlobalValue &G : M.global_values())
      reopen(G, Due);
  else if (Surveyed && !Ids.Relabelled.empty())
    for (GlobalValue *G : Unit)
      reopen(*G, Due);
  // What is described must have been glanced at.
  for (GlobalValue *G : Due)
    if (Memory *Last = watched(G); Last && (!Unit.contains(G) || !Last->Line))
      Last->glance(Ids, Named);
  record(Due, /*Everything=*/false);
  if (Surveyed)
    recordModule();
  finishScan();
}

bool Changes::isStillAround(const Loop &L) {
  const Loop &Nest = *L.getOutermostLoop();
  Function *F = Nest.getHeader()->getParent();
  Memory *Last = watched(F);
  if (!Last || Last->Blocks.size() < 8 * (Nest.getNumBlocks() + 2) ||
      !Ids.Disturbed.empty() || !Ids.Replacements.empty() ||
      Outline != outline())
    return false;
  SmallVector<BasicBlock *, 32> Around(Nest.blocks());
  Nest.getExitBlocks(Around);
  append_range(Around, predecessors(Nest.getHeader()));
  Globals Named;
  Named.insert(F);
  return Last->isIntactIn(Around, Named) && all_of(Named, [&](GlobalValue *G) {
           Memory *Other = memoryOf(G);
           return Other && Other->Name == hashOf(G->getName()) &&
                  Other->Header == hashHeader(*G);
         });
}

void Changes::scanModule() {
  Condemned.clear();
  SmallVector<uint32_t> Gone;
  for (auto &[Id, Last] : Memories)
    if (!Last->Global || !isPresent(*cast<GlobalValue>(Last->Global)))
      Gone.push_back(Id);
  for (uint32_t Id : Gone)
    retire(Id);

  Globals Due, Named;
  survey(Due);
  bool Everything = typesWereRenamed();
  bool Relabelled = !Ids.Relabelled.empty();
  for (GlobalValue &G : M.global_values())
    if (isPresent(G)) {
      glance(G, Due, Named);
      // A variable may hold the address of a block that was renamed.
      if (Everything || Relabelled || !isa<Function>(G))
        reopen(G, Due);
      else if (Ids.Disturbed.contains(Ids.find(&G)->Id))
        Due.insert(&G);
    }
  if (Everything)
    Describe.forgetTypeNames();
  record(Due, Everything);
  if (MMI)
    for (const Function &F : M)
      recordMachineCode(F);
  recordModule();
  Edits += Metadata.review();
  finishScan();
}

void Changes::record(Globals &Due, bool Everything) {
  Ids.Disturbed.clear();
  if (!Ids.Bereaved.empty())
    Ids.Bereaved = {};
  Due.remove_if([&](GlobalValue *G) { return !watched(G); });
  for (GlobalValue *G : Due)
    Describe.identify(*memoryOf(G));
  for (GlobalValue *G : Due) {
    Memory &Last = *memoryOf(G);
    uint64_t Text = Last.Text;
    Delta D = Describe.describe(Last, Everything);
    Last.Header = hashHeader(*G);
    Edits += Last.Text != Text;
    if (!D.empty())
      write(D, Last.Summary);
  }
}

/// From its first machine block on, a function is its machine code, and its IR
/// is no longer watched.
bool Changes::recordMachineCode(const Function &F) {
  const MachineFunction *MF = MMI->getMachineFunction(F);
  Memory *Last = memoryOf(&F);
  if (!MF || MF->empty() || !Last)
    return false;
  uint64_t Text = Last->Text;
  if (Delta D = DescribeMachine.describe(*MF, *Last); !D.empty())
    write(D, Last->Summary);
  Edits += Last->Text != Text;
  return true;
}

void Changes::recordModule() {
  for (const NamedMDNode &Named : M.named_metadata())
    for (const MDNode *Operand : Named.operands())
      Metadata.meet(Operand);
  Node Now;
  Now.Text = Print.preamble();
  for (GlobalValue &G : inOrder(M))
    if (memoryOf(&G))
      Now.Children.push_back(Ids.find(&G)->Id);
  // The reader leaves out globals that are gone, so that is no news.
  erase_if(Root.Children, [&](uint32_t Id) { return !Memories.contains(Id); });
  if (Version && Now.Text == Root.Text && Now.Children == Root.Children)
    return;
  Root = std::move(Now);
  Delta D;
  D.add(Root);
  write(D, {0, Kind::Module});
  ++Edits;
}

void Changes::retire(uint32_t Id) {
  Memory &Last = *Memories[Id];
  write({}, {Id, Kind::Gone, Last.Summary.Name});
  if (Last.Global)
    Ids.forget(Last.Global);
  if (ByAddress.lookup(Last.Address) == &Last)
    ByAddress.erase(Last.Address);
  Memories.erase(Id);
  ++Edits;
}

void Changes::write(const Delta &D, const Entity &E) {
  D.write(Out, Version + 1, E);
  Wrote = true;
}

void Changes::writeReplacements() {
  for (auto &[Id, Heir] : std::exchange(Ids.Replacements, {})) {
    const Identity *Known = Ids.find(Heir);
    // Dead code has its uses turned to poison, which replaces nothing.
    if (!Wrote || !Heir || isa<PoisonValue>(Heir) || (Known && Known->Id == Id))
      continue;
    std::string Text;
    raw_string_ostream Operand(Text);
    if (Known && !Heir->hasName())
      Operand << (isa<GlobalValue>(Heir) ? '@' : '%') << Known->Number;
    else
      Heir->printAsOperand(Operand, /*PrintType=*/!Known);
    Out.writeRow(Frame::Replaced, {Version + 1, Id, Out.intern(Text)});
  }
}

void Changes::finishScan() {
  writeReplacements();
  if (Delta D = Metadata.take(); !D.empty())
    write(D, {0, Kind::Metadata});
  Version += std::exchange(Wrote, false);
  if (!Ids.Relabelled.empty())
    Ids.Relabelled = {};
}

Entity Changes::measure(ArrayRef<WeakVH> Functions) const {
  Entity Total;
  auto Add = [&](const Memory *Last) {
    if (!Last)
      return;
    Total.Name = Last->Summary.Name;
    Total.Instructions += Last->Summary.Instructions;
    Total.Blocks += Last->Summary.Blocks;
  };
  for (const Value *F : Functions)
    Add(memoryOf(F));
  if (Functions.empty())
    for (auto &[Id, Last] : Memories)
      Add(Last.get());
  return Total;
}

} // namespace px
