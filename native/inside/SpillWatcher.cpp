#include "inside/SpillWatcher.h"
#include "analysis/Registers.h"
#include "driver/Failures.h"
#include "record/PrintedText.h"

#include "llvm/CodeGen/LiveRangeEdit.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace px {

static bool isAllocator(StringRef Pass) {
  return Pass == "greedy" || Pass == "regallocbasic" ||
         Pass == "regallocfast" || Pass == "pbqp-register-allocator";
}

MachineFunction *SpillWatcher::functionIn(const Step &S) const {
  for (MachineFunction *Candidate : Code->functionsOf(S))
    if (!S.Functions.empty() || Candidate->getName() == Function)
      return Candidate;
  return nullptr;
}

void SpillWatcher::begin(const Step &S) {
  if (MachineFunction *Given = functionIn(S); Given != MF) {
    MF = Given;
    OriginOfAccess.clear();
    Allocations.clear();
  }
  if (!Stacks)
    Stacks.emplace();
  Pass = S.Name;
  IsAllocating = MF && isAllocator(Pass);
  IsFast = Pass == "regallocfast";
  if (!IsAllocating)
    return;
  Allocations.push_back(json::Array{Pass, Code->list(S)});
  addMachineListener(Decisions.emplace(*Stacks));
  addMachineListener(*this);
}

void SpillWatcher::end(const Step &S) {
  // Instruction selection creates the function.
  MF = functionIn(S);
  if (IsAllocating) {
    removeMachineListener(*this);
    removeMachineListener(*Decisions);
  }
  if (IsAllocating && IsFast) {
    explainFastReloads();
    explainFastSpills();
  }
  if (MF)
    explainOtherAccesses();
  Inserted.clear();
  Unexplained.clear();
  RegisterOfSlot.clear();
  LastInserted = nullptr;
}

unsigned SpillWatcher::addOrigin(json::Object Description) {
  Description["pass_name"] = Pass;
  if (IsAllocating)
    Description["allocation"] = Allocations.size() - 1;
  Origins.push_back(std::move(Description));
  return Origins.size() - 1;
}

void SpillWatcher::inserting(MachineInstr &MI) {
  if (MI.isDebugInstr())
    return;
  Inserted.insert(&MI);
  Unexplained.insert(&MI);
  LastInserted = &MI;
}

void SpillWatcher::removing(MachineInstr &MI) {
  // What a reload follows may be a copy that is about to go.
  if (IsFast)
    explainFastReloads();
  Inserted.erase(&MI);
  Unexplained.remove(&MI);
  if (LastInserted == &MI)
    LastInserted = nullptr;
}

void SpillWatcher::beforeSpill(LiveRangeEdit &Edit) {
  Unexplained.clear();
  addOrigin(Decisions->describeSpill(Edit.getParent()));
}

void SpillWatcher::afterSpill() {
  for (const MachineInstr *MI : Unexplained.takeVector())
    for (const MachineMemOperand *Access : MI->memoperands())
      if (spillSlotOf(*Access, *MF))
        OriginOfAccess.try_emplace(Access, Origins.size() - 1);
}

/// The fast allocator stores a value just before it gives the value's
/// definition a physical register.
void SpillWatcher::settingRegister(MachineOperand &Operand) {
  if (!IsFast || !LastInserted || !Operand.isDef() ||
      !Operand.getReg().isVirtual())
    return;
  for (const MachineMemOperand *Access :
       std::exchange(LastInserted, nullptr)->memoperands())
    if (auto Slot = spillSlotOf(*Access, *MF); Slot && Access->isStore())
      RegisterOfSlot.try_emplace(*Slot, Operand.getReg());
}

/// The fast allocator reloads a value at the start of a block, or else right
/// after the instruction that takes the value's register.
void SpillWatcher::explainFastReloads() {
  for (const MachineInstr *MI : Unexplained.takeVector()) {
    if (!MI->hasOneMemOperand() || !MI->memoperands()[0]->isLoad())
      continue;
    const MachineInstr *Taker = MI->getPrevNode();
    while (Taker && (Inserted.contains(Taker) || Taker->isDebugInstr() ||
                     Taker->isPosition()))
      Taker = Taker->getPrevNode();
    json::Object Description{{"fast_cause", "live out"}};
    if (Taker && Taker->isCall())
      Description = json::Object{{"fast_cause", "call"},
                                 {"calls", json::Array{calleeOf(*Taker)}}};
    else if (Taker)
      Description = json::Object{
          {"fast_cause", "taken"},
          {"taker",
           MF->getSubtarget().getInstrInfo()->getName(Taker->getOpcode())}};
    OriginOfAccess[MI->memoperands()[0]] = addOrigin(std::move(Description));
  }
}

/// The fast allocator stores a value if it reloads it, or if the value may be
/// live out of its block.
void SpillWatcher::explainFastSpills() {
  std::vector<SpillAccess> Accesses = spillAccesses(*MF);
  DenseMap<int, unsigned> FirstReload;
  for (const SpillAccess &Access : Accesses)
    if (auto Known = OriginOfAccess.find(Access.Memory);
        Known != OriginOfAccess.end())
      FirstReload.try_emplace(Access.Slot, Known->second);
  for (const SpillAccess &Access : Accesses) {
    Register Spilled = RegisterOfSlot.lookup(Access.Slot);
    if (!Spilled)
      continue;
    auto [Entry, IsStore] = OriginOfAccess.try_emplace(Access.Memory);
    if (IsStore && FirstReload.contains(Access.Slot))
      Entry->second = FirstReload.lookup(Access.Slot);
    else if (IsStore)
      Entry->second = addOrigin(json::Object{{"fast_cause", "may live out"}});
    Origins[Entry->second]["register"] =
        printed([&](raw_ostream &Out) { Out << printReg(Spilled); });
  }
}

/// Gives an origin to each access that the step made in some other way.
void SpillWatcher::explainOtherAccesses() {
  std::vector<SpillAccess> Accesses = spillAccesses(*MF);
  DenseMap<int, unsigned> FirstOrigin;
  for (const SpillAccess &Access : Accesses)
    if (auto Known = OriginOfAccess.find(Access.Memory);
        Known != OriginOfAccess.end()) {
      unsigned &First =
          FirstOrigin.try_emplace(Access.Slot, Known->second).first->second;
      First = std::min(First, Known->second);
    }
  for (const SpillAccess &Access : Accesses) {
    if (OriginOfAccess.contains(Access.Memory))
      continue;
    // The allocator ends by merging and hoisting the stores to a slot. Until
    // slots are coloured, each is for one register.
    if (IsAllocating && FirstOrigin.contains(Access.Slot)) {
      OriginOfAccess[Access.Memory] = FirstOrigin.lookup(Access.Slot);
      continue;
    }
    json::Object Description;
    for (const CalleeSavedInfo &Saved : MF->getFrameInfo().getCalleeSavedInfo())
      if (!Saved.isSpilledToReg() && Saved.getFrameIdx() == Access.Slot)
        Description["callee_saved"] = printed([&](raw_ostream &Out) {
          Out << printReg(Saved.getReg(), MF->getSubtarget().getRegisterInfo());
        });
    OriginOfAccess[Access.Memory] = addOrigin(std::move(Description));
  }
}

void SpillWatcher::write(json::OStream &Answer) {
  if (!MF)
    fail(Cause::NotReached, "the function has no machine code there");
  Answer.attributeArray("origin_of_spill", [&] {
    for (const SpillAccess &Access : spillAccesses(*MF))
      Answer.value(OriginOfAccess.lookup(Access.Memory));
  });
  Answer.attributeArray("origins", [&] {
    for (json::Object &Origin : Origins)
      Answer.value(std::move(Origin));
  });
  Answer.attribute("allocations", std::move(Allocations));
  Stacks->write(Answer);
  writeRegisters(*MF, Answer);
}

} // namespace px
