#include "ir/RunningPass.h"
#include "ir/Reading.h"

#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/IR/Dominators.h"

#include <deque>

using namespace llvm;

namespace px {

void requireType(bool Holds, const Twine &Message) {
  if (!Holds)
    throw UsageError("TypeError", Message);
}

void require(bool Holds, const Twine &Message) {
  if (!Holds)
    throw UsageError("ValueError", Message);
}

static constexpr int KindBits = 3;
// A handle is an index into HeldValues, shifted left by KindBits. These tables
// are never freed, because the values are not either.
static auto &HeldValues = *new std::deque<WeakVH>;
static auto &IndexOfValue = *new DenseMap<const Value *, size_t>;
static auto &ErasureMessages = *new DenseMap<size_t, std::string>;
static RunningPass *Running = nullptr;

static ValueKind kindOf(const Value &V) {
  if (isa<Instruction>(V))
    return ValueKind::Instruction;
  if (isa<BasicBlock>(V))
    return ValueKind::Block;
  if (isa<Argument>(V))
    return ValueKind::Argument;
  if (isa<Function>(V))
    return ValueKind::Function;
  if (isa<GlobalValue>(V))
    return ValueKind::Global;
  return ValueKind::Other;
}

int64_t handleOf(Value *V) {
  if (!V)
    return -1;
  auto [Entry, IsNew] = IndexOfValue.try_emplace(V);
  // The address may have belonged to a value that has since been deleted.
  if (IsNew || HeldValues[Entry->second] != V) {
    Entry->second = HeldValues.size();
    HeldValues.emplace_back(V);
  }
  return Entry->second << KindBits | int(kindOf(*V));
}

void noteErasing(Value &V, std::string Message) {
  ErasureMessages.try_emplace(handleOf(&V) >> KindBits, std::move(Message));
}

Value &valueOf(int64_t Handle) {
  // This throws if no pass is running.
  runningPass();
  size_t Position = Handle >> KindBits;
  Value *V = Position < HeldValues.size() ? HeldValues[Position] : WeakVH();
  auto *I = dyn_cast_or_null<Instruction>(V);
  if (!V || (I && !I->getParent()))
    throw UsageError(
        "ReferenceError",
        ErasureMessages.count(Position)
            ? ErasureMessages[Position]
            : "This value has been erased, with its block or by another pass.");
  return *V;
}

Function *ownerOf(Value &V) {
  if (auto *I = dyn_cast<Instruction>(&V))
    return I->getFunction();
  if (auto *Block = dyn_cast<BasicBlock>(&V))
    return Block->getParent();
  auto *A = dyn_cast<Argument>(&V);
  return A ? A->getParent() : nullptr;
}

RunningPass::RunningPass(const char *Name, Module &M, Function *OnlyFunction,
                         FunctionAnalysisManager &FAM,
                         ModuleAnalysisManager *MAM, const Identities &Numbers)
    : Name(Name), M(M), OnlyFunction(OnlyFunction), Numbers(Numbers), FAM(FAM),
      MAM(MAM) {
  Running = this;
}

RunningPass::~RunningPass() { Running = nullptr; }

RunningPass &runningPass() {
  require(Running, "The IR can be reached only while a pass runs.");
  return *Running;
}

void RunningPass::willEdit(Function &F, bool ChangesCFG) {
  prepareForEdit(F, ChangesCFG);
  Validity.noteAnyEdit(F);
}

void RunningPass::willEditInstructions(Function &F) {
  prepareForEdit(F, /*ChangesCFG=*/false);
}

void RunningPass::prepareForEdit(Function &F, bool ChangesCFG) {
  if (OnlyFunction && OnlyFunction != &F && !F.isDeclaration())
    require(false, "A function pass may edit only its own function, " +
                       spelled(*OnlyFunction) + ". To edit " + spelled(F) +
                       ", write a px.module_pass.");
  HasEdited = true;
  PreservedAnalyses Preserved;
  if (ChangesCFG)
    BlockOrder.clear();
  else
    Preserved.preserveSet<CFGAnalyses>();
  FAM.invalidate(F, Preserved);
  if (MAM && MAM->getCachedResult<GlobalsAA>(M)) {
    PreservedAnalyses Others = PreservedAnalyses::all();
    Others.abandon<GlobalsAA>();
    MAM->invalidate(M, Others);
  }
}

void RunningPass::willErase(Function &F) {
  willEdit(F, /*ChangesCFG=*/true);
  FAM.clear(F, F.getName());
  Validity.forget(F);
}

FunctionAnalysisManager &RunningPass::cfgAnalysesOf(Function &F) {
  if (F.isDeclaration())
    require(false,
            spelled(F) + " is only declared, so has no code to analyse.");
  // Every change to the CFG drops the tree, so a cached one shows that the
  // blocks have been checked since.
  if (!FAM.getCachedResult<DominatorTreeAnalysis>(F))
    requireTerminatedBlocks(F);
  return FAM;
}

FunctionAnalysisManager &RunningPass::analysesOf(Function &F) {
  Validity.requireValid(F,
                        cfgAnalysesOf(F).getResult<DominatorTreeAnalysis>(F));
  return FAM;
}

void RunningPass::sort(std::vector<Value *> &Values) {
  if (Values.size() < 2)
    return;
  auto BlockPosition = [&](Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    BasicBlock *Parent = I ? I->getParent() : cast<BasicBlock>(V);
    if (!BlockOrder.count(Parent))
      for (BasicBlock &Block : *Parent->getParent())
        BlockOrder.try_emplace(&Block, BlockOrder.size());
    return BlockOrder.lookup(Parent);
  };
  // If the values span functions, number all blocks in the module's order.
  Function *First = ownerOf(*Values[0]);
  if (any_of(Values, [&](Value *V) { return ownerOf(*V) != First; })) {
    BlockOrder.clear();
    for (Function &F : M)
      if (!F.empty())
        BlockPosition(&F.front());
  }
  llvm::stable_sort(Values, [&](Value *A, Value *B) {
    unsigned First = BlockPosition(A), Second = BlockPosition(B);
    if (First != Second || A == B)
      return First < Second;
    return cast<Instruction>(A)->comesBefore(cast<Instruction>(B));
  });
}

} // namespace px
