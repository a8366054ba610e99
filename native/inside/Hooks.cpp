#include "inside/Hooks.h"
#include "inside/HookMacros.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Support/DebugCounter.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace px {

static HookListener *Listener = nullptr;

void listenToHooks(HookListener *New) {
  Listener = New;
  DebugCounter::instance().activateAllCounters();
}

void withoutHooks(function_ref<void()> Work) {
  HookListener *Current = std::exchange(Listener, nullptr);
  Work();
  Listener = Current;
}

void reachCheckpoint(StringRef Label) {
  if (HookListener *Current = Listener)
    withoutHooks([&] { Current->checkpoint(Label); });
}

bool hasHooks() { return PX_HOOKS; }

#if PX_HOOKS

/// Calls a method of the listener, if there is one, with the hooks turned off.
template <typename Method, typename... Arguments>
static void notify(Method What, Arguments &&...Given) {
  if (HookListener *Current = Listener)
    withoutHooks([&] { (Current->*What)(Given...); });
}

using Iterator = BasicBlock::iterator;

/// Returns the instructions in [First, Last), or none if there is no listener.
static SmallVector<Instruction *> instructionsBetween(Iterator First,
                                                      Iterator Last) {
  SmallVector<Instruction *> All;
  for (; Listener && First != Last; ++First)
    All.push_back(&*First);
  return All;
}

static void notifyPlaced(ArrayRef<Instruction *> All) {
  for (Instruction *I : All)
    notify(&HookListener::placed, *I);
}

#define PX_REACH(Place)                                                        \
  notify(&HookListener::reached, Place, __builtin_return_address(0))

PX_HOOK(void, Construct, Instruction *I, Type *Ty, unsigned Opcode,
        uint32_t Allocation, InsertPosition Where) {
  if (!Listener)
    return realConstruct(I, Ty, Opcode, Allocation, Where);
  withoutHooks([&] { realConstruct(I, Ty, Opcode, Allocation, Where); });
  notify(&HookListener::constructed, *I);
}

PX_HOOK(void, Insert, void *List, Instruction *I) {
  realInsert(List, I);
  notify(&HookListener::placed, *I);
}

PX_HOOK(void, Remove, void *List, Instruction *I) {
  notify(&HookListener::aboutToRemove, *I);
  realRemove(List, I);
}

PX_HOOK(void, Transfer, void *List, void *From, Iterator First, Iterator Last) {
  realTransfer(List, From, First, Last);
  if (Listener)
    notifyPlaced(instructionsBetween(First, Last));
}

PX_HOOK(void, Splice, BasicBlock *To, Iterator Where, BasicBlock *From,
        Iterator First, Iterator Last) {
  auto Moving = instructionsBetween(First, Last);
  realSplice(To, Where, From, First, Last);
  notifyPlaced(Moving);
}

PX_HOOK(BasicBlock *, Split, BasicBlock *Block, Iterator At, const Twine &Name,
        bool Before) {
  auto Moving = Before ? instructionsBetween(Block->begin(), At)
                       : instructionsBetween(At, Block->end());
  BasicBlock *New = realSplit(Block, At, Name, Before);
  notifyPlaced(Moving);
  return New;
}

PX_HOOK(bool, Count, DebugCounter::CounterInfo &Counter) {
  notify(&HookListener::reached,
         DebugCounter::instance().getCounterDesc(&Counter).first, nullptr);
  return realCount(Counter);
}

PX_HOOK(bool, SimplifyCFG, BasicBlock *Block, const TargetTransformInfo &TTI,
        DomTreeUpdater *Updater, const SimplifyCFGOptions &Options,
        ArrayRef<WeakVH> Headers) {
  PX_REACH("simplifyCFG");
  return realSimplifyCFG(Block, TTI, Updater, Options, Headers);
}

PX_HOOK(InlineResult, Inline, CallBase &Call, InlineFunctionInfo &Info,
        bool MergeAttributes, AAResults *AA, bool InsertLifetime,
        Function *ForwardTo, OptimizationRemarkEmitter *Remarks) {
  PX_REACH("InlineFunction");
  return realInline(Call, Info, MergeAttributes, AA, InsertLifetime, ForwardTo,
                    Remarks);
}

PX_HOOK(Value *, Simplify, Instruction *I, const SimplifyQuery &Query) {
  PX_REACH("simplifyInstruction");
  return realSimplify(I, Query);
}

PX_HOOK(bool, IsInvariant, const Loop *L, const Instruction *I) {
  PX_REACH("hasLoopInvariantOperands");
  return realIsInvariant(L, I);
}

// Wraps a visitor of instcombine. The wrapper has the visitor's name within its
// own, and stays on the stack even if the visitor ends in a tail call.
#define PX_VISITOR(Symbol)                                                     \
  extern "C" Instruction *__real_##Symbol(void *, Instruction *);              \
  extern "C" [[gnu::visibility("hidden")]] Instruction *__wrap_##Symbol(       \
      void *Combiner, Instruction *I) {                                        \
    if (!Listener)                                                             \
      return __real_##Symbol(Combiner, I);                                     \
    Instruction *Result = __real_##Symbol(Combiner, I);                        \
    if (Result == I && (I->getType()->isVoidTy() || !I->use_empty()))          \
      notify(&HookListener::changed, *I);                                      \
    return Result;                                                             \
  }
PX_VISITORS(PX_VISITOR)

#endif

} // namespace px
