#include "inside/DagHooks.h"
#include "inside/HookMacros.h"

#include "llvm/CodeGen/MachineMemOperand.h"
#include "llvm/CodeGen/SelectionDAG.h"

using namespace llvm;

namespace px {

static DagListener *Listener = nullptr;
static ModuleSlotTracker *MemorySlots = nullptr;

void listenToDags(DagListener *New) { Listener = New; }

void printMemoryOperandsWith(ModuleSlotTracker *Slots) { MemorySlots = Slots; }

#if PX_HOOKS

namespace {

/// Tells any listener that a phase lasts as long as this object does.
class PhaseScope {
public:
  explicit PhaseScope(StringRef Name) : Name(Name) {
    if (Listener)
      Listener->beginPhase(Name);
  }
  ~PhaseScope() {
    if (Listener)
      Listener->endPhase(Name);
  }

private:
  StringRef Name;
};

} // namespace

static StringRef nameOfCombine(CombineLevel Level) {
  switch (Level) {
  case BeforeLegalizeTypes:
    return "combine";
  case AfterLegalizeTypes:
    return "combine-after-types";
  case AfterLegalizeVectorOps:
    return "combine-after-vectors";
  case AfterLegalizeDAG:
    return "combine-after-legalize";
  }
  llvm_unreachable("there is no other level");
}

PX_HOOK(void, DagFunction, FunctionLoweringInfo *Lowering, const Function &F,
        MachineFunction &MF, SelectionDAG *DAG) {
  if (Listener)
    Listener->beginFunction(*DAG, *Lowering);
  realDagFunction(Lowering, F, MF, DAG);
}

PX_HOOK(void, DagCombine, SelectionDAG *DAG, CombineLevel Level,
        BatchAAResults *Aliases, CodeGenOptLevel OptLevel) {
  PhaseScope Phase(nameOfCombine(Level));
  realDagCombine(DAG, Level, Aliases, OptLevel);
}

PX_HOOK(bool, DagLegalizeTypes, SelectionDAG *DAG) {
  PhaseScope Phase("legalize-types");
  return realDagLegalizeTypes(DAG);
}

PX_HOOK(bool, DagLegalizeVectors, SelectionDAG *DAG) {
  PhaseScope Phase("legalize-vectors");
  return realDagLegalizeVectors(DAG);
}

PX_HOOK(void, DagLegalize, SelectionDAG *DAG) {
  PhaseScope Phase("legalize");
  realDagLegalize(DAG);
}

PX_HOOK(bool, DagLegalizeNode, SelectionDAG *DAG, SDNode *Node, void *Updated) {
  if (Listener)
    Listener->betweenRewrites();
  return realDagLegalizeNode(DAG, Node, Updated);
}

PX_HOOK(void, DagReplaceOnlyValue, SelectionDAG *DAG, SDValue From,
        SDValue To) {
  if (Listener)
    Listener->aboutToReplace(*From.getNode(), To);
  realDagReplaceOnlyValue(DAG, From, To);
}

PX_HOOK(void, DagReplaceValue, SelectionDAG *DAG, SDValue From, SDValue To) {
  if (Listener)
    Listener->aboutToReplace(*From.getNode(), To);
  realDagReplaceValue(DAG, From, To);
}

PX_HOOK(void, DagReplaceNode, SelectionDAG *DAG, SDNode *From, SDNode *To) {
  if (Listener)
    Listener->aboutToReplace(*From, SDValue(To, 0));
  realDagReplaceNode(DAG, From, To);
}

PX_HOOK(void, DagReplaceValues, SelectionDAG *DAG, SDNode *From,
        const SDValue *To) {
  if (Listener)
    Listener->aboutToReplace(*From, To[0]);
  realDagReplaceValues(DAG, From, To);
}

PX_HOOK(void, DagSchedule, void *Scheduler, SelectionDAG *DAG,
        MachineBasicBlock *Block) {
  if (Listener)
    Listener->beginScheduling();
  realDagSchedule(Scheduler, DAG, Block);
}

PX_HOOK(void, DagEmitMachineNode, void *Emitter, SDNode *Node, bool IsClone,
        bool IsCloned, void *Registers) {
  if (Listener)
    Listener->beginEmitting(*Node);
  realDagEmitMachineNode(Emitter, Node, IsClone, IsCloned, Registers);
  if (Listener)
    Listener->endEmitting();
}

PX_HOOK(void, DagEmitOtherNode, void *Emitter, SDNode *Node, bool IsClone,
        bool IsCloned, void *Registers) {
  if (Listener)
    Listener->beginEmitting(*Node);
  realDagEmitOtherNode(Emitter, Node, IsClone, IsCloned, Registers);
  if (Listener)
    Listener->endEmitting();
}

PX_HOOK(void, DagClear, SelectionDAG *DAG) {
  if (Listener)
    Listener->endDag();
  realDagClear(DAG);
}

PX_HOOK(bool, FastSelect, void *Selector, const Instruction *I) {
  bool IsSelected = realFastSelect(Selector, I);
  if (Listener && IsSelected)
    Listener->selectedByFastISel();
  return IsSelected;
}

PX_HOOK(void, PrintMemoryOperand, const MachineMemOperand *Access,
        raw_ostream &Out, ModuleSlotTracker &Slots,
        SmallVectorImpl<StringRef> &Scopes, const LLVMContext &Context,
        const MachineFrameInfo *Frame, const TargetInstrInfo *Target) {
  if (!MemorySlots)
    return realPrintMemoryOperand(Access, Out, Slots, Scopes, Context, Frame,
                                  Target);
  MachineMemOperand Plain(
      Access->getPointerInfo(), Access->getFlags(), Access->getMemoryType(),
      Access->getBaseAlign(), AAMDNodes(), nullptr, Access->getSyncScopeID(),
      Access->getSuccessOrdering(), Access->getFailureOrdering());
  realPrintMemoryOperand(&Plain, Out, *MemorySlots, Scopes, Context, Frame,
                         Target);
}

#endif

} // namespace px
