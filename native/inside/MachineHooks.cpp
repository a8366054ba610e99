#include "inside/MachineHooks.h"
#include "inside/HookMacros.h"

#include "llvm/CodeGen/LiveIntervalCalc.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRangeEdit.h"
#include "llvm/CodeGen/RegisterClassInfo.h"
#include "llvm/CodeGen/ScheduleDAGInstrs.h"
#include "llvm/CodeGen/Spiller.h"
#include "llvm/CodeGen/VirtRegMap.h"

using namespace llvm;

namespace px {

static std::vector<MachineListener *> Listeners;

void addMachineListener(MachineListener &Listener) {
  Listeners.push_back(&Listener);
}

void removeMachineListener(MachineListener &Listener) {
  llvm::erase(Listeners, &Listener);
}

#if PX_HOOKS

/// Calls a method of each listener, the newest first.
template <typename Method, typename... Arguments>
static void notify(Method What, Arguments &&...Given) {
  for (MachineListener *Listener : reverse(Listeners))
    (Listener->*What)(Given...);
}

namespace {

/// Tells the listeners that some instructions may change while it lives.
class ChangeScope {
public:
  template <typename... Subject> explicit ChangeScope(Subject &&...What) {
    if (!Listeners.empty())
      add(What...);
  }
  ~ChangeScope() {
    for (MachineInstr *MI : Instructions)
      notify(&MachineListener::afterChange, *MI);
  }

private:
  void add(MachineInstr &MI) {
    if (!MI.getParent())
      return;
    Instructions.push_back(&MI);
    notify(&MachineListener::beforeChange, MI);
  }
  void add(MachineOperand &Operand) {
    if (Operand.getParent())
      add(*Operand.getParent());
  }
  void add(MachineBasicBlock &Block) {
    for (MachineInstr &MI : Block.instrs())
      add(MI);
  }
  void add(MachineFunction &MF) {
    for (MachineBasicBlock &Block : MF)
      add(Block);
  }
  void add(const MachineRegisterInfo &Registers, Register R) {
    for (MachineInstr &MI : Registers.reg_nodbg_instructions(R))
      add(MI);
  }

  SmallVector<MachineInstr *, 1> Instructions;
};

/// Stands between an allocator and its spiller.
class WatchedSpiller final : public Spiller {
public:
  explicit WatchedSpiller(Spiller *Real) : Real(Real) {}

  void spill(LiveRangeEdit &Edit, AllocationOrder *Order) override {
    notify(&MachineListener::beforeSpill, Edit);
    Real->spill(Edit, Order);
    notify(&MachineListener::afterSpill);
  }
  ArrayRef<Register> getSpilledRegs() override {
    return Real->getSpilledRegs();
  }
  ArrayRef<Register> getReplacedRegs() override {
    return Real->getReplacedRegs();
  }
  void postOptimization() override { Real->postOptimization(); }

private:
  std::unique_ptr<Spiller> Real;
};

struct CalculatorAccess : LiveIntervalCalc {
  static constexpr auto Registers = &CalculatorAccess::getRegInfo;
};

} // namespace

using Iterator =
    simple_ilist<MachineInstr, ilist_sentinel_tracking<true>>::iterator;
using RegisterInfo = TargetRegisterInfo;

PX_HOOK(void, InsertMachine, MachineFunction &MF, MachineInstr &MI) {
  notify(&MachineListener::inserting, MI);
  realInsertMachine(MF, MI);
}

PX_HOOK(void, RemoveMachine, MachineFunction &MF, MachineInstr &MI) {
  notify(&MachineListener::removing, MI);
  realRemoveMachine(MF, MI);
}

PX_HOOK(void, DeleteMachine, MachineFunction &MF, MachineInstr *MI) {
  notify(&MachineListener::deleting, *MI);
  realDeleteMachine(MF, MI);
}

PX_HOOK(void, TransferMachine, void *List, void *From, Iterator First,
        Iterator Last) {
  if (!Listeners.empty())
    for (MachineInstr &MI : make_range(First, Last))
      notify(&MachineListener::moving, MI);
  realTransferMachine(List, From, First, Last);
}

PX_HOOK(void, MoveBlockBefore, MachineBasicBlock &Block,
        MachineBasicBlock *Next) {
  notify(&MachineListener::movingBlock, Block);
  realMoveBlockBefore(Block, Next);
}

PX_HOOK(void, MoveBlockAfter, MachineBasicBlock &Block,
        MachineBasicBlock *Previous) {
  notify(&MachineListener::movingBlock, Block);
  realMoveBlockAfter(Block, Previous);
}

PX_HOOK(void, SetReg, MachineOperand &Operand, Register R) {
  notify(&MachineListener::settingRegister, Operand);
  ChangeScope Scope(Operand);
  realSetReg(Operand, R);
}

PX_HOOK(void, SubstVirtReg, MachineOperand &Operand, Register R, unsigned Part,
        const RegisterInfo &Info) {
  ChangeScope Scope(Operand);
  realSubstVirtReg(Operand, R, Part, Info);
}

PX_HOOK(void, SubstPhysReg, MachineOperand &Operand, MCRegister R,
        const RegisterInfo &Info) {
  ChangeScope Scope(Operand);
  realSubstPhysReg(Operand, R, Info);
}

PX_HOOK(void, SetIsRenamable, MachineOperand &Operand, bool Value) {
  ChangeScope Scope(Operand);
  realSetIsRenamable(Operand, Value);
}

PX_HOOK(void, ChangeToImmediate, MachineOperand &Operand, int64_t Value,
        unsigned Flags) {
  ChangeScope Scope(Operand);
  realChangeToImmediate(Operand, Value, Flags);
}

PX_HOOK(void, ChangeToFrameIndex, MachineOperand &Operand, int Index,
        unsigned Flags) {
  ChangeScope Scope(Operand);
  realChangeToFrameIndex(Operand, Index, Flags);
}

PX_HOOK(void, ChangeToRegister, MachineOperand &Operand, Register R, bool IsDef,
        bool IsImplicit, bool IsKill, bool IsDead, bool IsUndef, bool IsDebug) {
  ChangeScope Scope(Operand);
  realChangeToRegister(Operand, R, IsDef, IsImplicit, IsKill, IsDead, IsUndef,
                       IsDebug);
}

PX_HOOK(void, SetDesc, MachineInstr &MI, const MCInstrDesc &Description) {
  ChangeScope Scope(MI);
  realSetDesc(MI, Description);
}

PX_HOOK(void, AddOperand, MachineInstr &MI, const MachineOperand &Operand) {
  ChangeScope Scope(MI);
  realAddOperand(MI, Operand);
}

PX_HOOK(void, AddOperandIn, MachineInstr &MI, MachineFunction &MF,
        const MachineOperand &Operand) {
  ChangeScope Scope(MI);
  realAddOperandIn(MI, MF, Operand);
}

PX_HOOK(void, RemoveOperand, MachineInstr &MI, unsigned Index) {
  ChangeScope Scope(MI);
  realRemoveOperand(MI, Index);
}

PX_HOOK(unsigned, RemovePhiValue, MachineInstr &MI,
        const MachineBasicBlock &From) {
  ChangeScope Scope(MI);
  return realRemovePhiValue(MI, From);
}

PX_HOOK(void, TieOperands, MachineInstr &MI, unsigned Def, unsigned Use) {
  ChangeScope Scope(MI);
  realTieOperands(MI, Def, Use);
}

PX_HOOK(void, SubstituteRegister, MachineInstr &MI, Register From, Register To,
        unsigned Part, const RegisterInfo &Info) {
  ChangeScope Scope(MI);
  realSubstituteRegister(MI, From, To, Part, Info);
}

PX_HOOK(bool, AddKilled, MachineInstr &MI, Register R, const RegisterInfo *Info,
        bool AddsOperand) {
  ChangeScope Scope(MI);
  return realAddKilled(MI, R, Info, AddsOperand);
}

PX_HOOK(bool, AddDead, MachineInstr &MI, Register R, const RegisterInfo *Info,
        bool AddsOperand) {
  ChangeScope Scope(MI);
  return realAddDead(MI, R, Info, AddsOperand);
}

PX_HOOK(void, AddDefined, MachineInstr &MI, Register R,
        const RegisterInfo *Info) {
  ChangeScope Scope(MI);
  realAddDefined(MI, R, Info);
}

PX_HOOK(void, ClearKills, MachineInstr &MI, Register R,
        const RegisterInfo *Info) {
  ChangeScope Scope(MI);
  realClearKills(MI, R, Info);
}

PX_HOOK(void, ClearDeads, MachineInstr &MI, Register R) {
  ChangeScope Scope(MI);
  realClearDeads(MI, R);
}

PX_HOOK(void, ClearKillInfo, MachineInstr &MI) {
  ChangeScope Scope(MI);
  realClearKillInfo(MI);
}

PX_HOOK(void, SetMemRefs, MachineInstr &MI, MachineFunction &MF,
        ArrayRef<MachineMemOperand *> Accesses) {
  ChangeScope Scope(MI);
  realSetMemRefs(MI, MF, Accesses);
}

PX_HOOK(void, MergeMemRefs, MachineInstr &MI, MachineFunction &MF,
        ArrayRef<const MachineInstr *> Others) {
  ChangeScope Scope(MI);
  realMergeMemRefs(MI, MF, Others);
}

PX_HOOK(void, ClearKillFlags, const MachineRegisterInfo &Registers,
        Register R) {
  ChangeScope Scope(Registers, R);
  realClearKillFlags(Registers, R);
}

PX_HOOK(void, SetRegClass, MachineRegisterInfo &Registers, Register R,
        const TargetRegisterClass *Class) {
  ChangeScope Scope(Registers, R);
  realSetRegClass(Registers, R, Class);
}

PX_HOOK(const TargetRegisterClass *, ConstrainRegClass,
        MachineRegisterInfo &Registers, Register R,
        const TargetRegisterClass *Class, unsigned Fewest) {
  ChangeScope Scope(Registers, R);
  return realConstrainRegClass(Registers, R, Class, Fewest);
}

PX_HOOK(bool, RecomputeRegClass, MachineRegisterInfo &Registers, Register R) {
  ChangeScope Scope(Registers, R);
  return realRecomputeRegClass(Registers, R);
}

// These two clear the register's kill flags.
PX_HOOK(void, CalculateInterval, LiveIntervalCalc &Calculator,
        LiveInterval &Interval, bool TracksLanes) {
  ChangeScope Scope(*(Calculator.*CalculatorAccess::Registers)(),
                    Interval.reg());
  realCalculateInterval(Calculator, Interval, TracksLanes);
}

PX_HOOK(void, ExtendToUses, LiveIntervalCalc &Calculator, LiveRange &Range,
        Register R, LaneBitmask Lanes, LiveInterval *Interval) {
  ChangeScope Scope(*(Calculator.*CalculatorAccess::Registers)(), R);
  realExtendToUses(Calculator, Range, R, Lanes, Interval);
}

PX_HOOK(void, ReplaceBlockUses, MachineBasicBlock &Block,
        MachineBasicBlock *Old, MachineBasicBlock *New) {
  ChangeScope Scope(Block);
  realReplaceBlockUses(Block, Old, New);
}

PX_HOOK(void, ReplacePhiUses, MachineBasicBlock &Block, MachineBasicBlock *Old,
        MachineBasicBlock *New) {
  ChangeScope Scope(Block);
  realReplacePhiUses(Block, Old, New);
}

PX_HOOK(void, FixupKills, ScheduleDAGInstrs &Graph, MachineBasicBlock &Block) {
  ChangeScope Scope(Block);
  realFixupKills(Graph, Block);
}

PX_HOOK(void, RenumberBlocks, MachineFunction &MF, MachineBasicBlock *From) {
  ChangeScope Scope(MF);
  realRenumberBlocks(MF, From);
}

PX_HOOK(void, AddKillFlags, LiveIntervals &Intervals, const VirtRegMap *Map) {
  ChangeScope Scope(Map->getMachineFunction());
  realAddKillFlags(Intervals, Map);
}

PX_HOOK(void, BuildSchedGraph, ScheduleDAGInstrs &Graph, AAResults *AA,
        RegPressureTracker *Tracker, PressureDiffs *Differences,
        LiveIntervals *Intervals, bool TracksLanes) {
  realBuildSchedGraph(Graph, AA, Tracker, Differences, Intervals, TracksLanes);
  notify(&MachineListener::builtGraph, Graph);
}

PX_HOOK(void, ExitRegion, ScheduleDAGInstrs &Graph) {
  notify(&MachineListener::leavingRegion, Graph);
  realExitRegion(Graph);
}

PX_HOOK(Spiller *, CreateSpiller, const Spiller::RequiredAnalyses &Analyses,
        MachineFunction &MF, VirtRegMap &Map, VirtRegAuxInfo &Weights,
        LiveRegMatrix *Matrix) {
  Spiller *Real = realCreateSpiller(Analyses, MF, Map, Weights, Matrix);
  if (Listeners.empty())
    return Real;
  notify(&MachineListener::allocating, Analyses.LIS, Map);
  return new WatchedSpiller(Real);
}

/// Stands for LLVM's AllocationOrder, whose header is not installed. Like that,
/// it has a destructor, so it is returned in memory that the caller provides.
struct OpaqueOrder {
  ~OpaqueOrder() {}
  void *Start;
};

PX_HOOK(OpaqueOrder, CreateOrder, Register R, const VirtRegMap &Map,
        const RegisterClassInfo &Classes, const LiveRegMatrix *Matrix) {
  notify(&MachineListener::choosingFor, R);
  return realCreateOrder(R, Map, Classes, Matrix);
}

PX_HOOK(LiveRegMatrix::InterferenceKind, CheckInterference,
        LiveRegMatrix &Matrix, const LiveInterval &Interval, MCRegister R) {
  auto Kind = realCheckInterference(Matrix, Interval, R);
  notify(&MachineListener::checked, Interval, R, Kind);
  return Kind;
}

PX_HOOK(void, Assign, LiveRegMatrix &Matrix, const LiveInterval &Interval,
        MCRegister R) {
  notify(&MachineListener::assigning, Interval, R);
  realAssign(Matrix, Interval, R);
}

PX_HOOK(void, Unassign, LiveRegMatrix &Matrix, const LiveInterval &Interval) {
  notify(&MachineListener::unassigning, Interval);
  realUnassign(Matrix, Interval);
}

/// The edit that the SplitEditor was last given, while there are listeners.
static LiveRangeEdit *CurrentSplit = nullptr;

PX_HOOK(void, ResetSplit, void *Editor, LiveRangeEdit &Edit, int Mode) {
  if (!Listeners.empty())
    CurrentSplit = &Edit;
  realResetSplit(Editor, Edit, Mode);
}

PX_HOOK(void, FinishSplit, void *Editor, SmallVectorImpl<unsigned> *Pieces) {
  if (Listeners.empty())
    return realFinishSplit(Editor, Pieces);
  notify(&MachineListener::beforeSplit, *CurrentSplit);
  realFinishSplit(Editor, Pieces);
  notify(&MachineListener::afterSplit, *CurrentSplit);
}

#endif

} // namespace px
