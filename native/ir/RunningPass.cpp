#include "ir/RunningPass.h"
#include "ir/Reading.h"

#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/IR/Dominators.h"

#include <deque>

using namespace llvm;

namespace px {

void requireType(bool Holds, const Twine &Message) {
  if (!Holds)
    throw Mistake("TypeError", Message);
}

void require(bool Holds, const Twine &Message) {
  if (!Holds)
    throw Mistake("ValueError", Message);
}

static constexpr int KindBits = 3;
// Never freed, since the values are not.
static auto &Held = *new std::deque<WeakVH>;
static auto &Positions = *new DenseMap<const Value *, size_t>;
static auto &Erased = *new DenseMap<size_t, std::string>;
static RunningPass *Running = nullptr;

static ValueKind kindOf(const Value &V) {
  return isa<Instruction>(V)   ? ValueKind::Instruction
         : isa<BasicBlock>(V)  ? ValueKind::Block
         : isa<Argument>(V)    ? ValueKind::Argument
         : isa<Function>(V)    ? ValueKind::Function
         : isa<GlobalValue>(V) ? ValueKind::Global
                               : ValueKind::Other;
}

int64_t handleOf(Value *V) {
  if (!V)
    return -1;
  auto [Entry, IsNew] = Positions.try_emplace(V);
  // LLVM gives the address of a deleted value to another.
  if (IsNew || Held[Entry->second] != V) {
    Entry->second = Held.size();
    Held.emplace_back(V);
  }
  return Entry->second << KindBits | int(kindOf(*V));
}

void noteErasing(Value &V, std::string Message) {
  Erased.try_emplace(handleOf(&V) >> KindBits, std::move(Message));
}

Value &valueOf(int64_t Handle) {
  running();
  size_t Position = Handle >> KindBits;
  Value *V = Position < Held.size() ? Held[Position] : WeakVH();
  auto *I = dyn_cast_or_null<Instruction>(V);
  if (!V || (I && !I->getParent()))
    throw Mistake(
        "ReferenceError",
        Erased.count(Position)
            ? Erased[Position]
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

RunningPass::RunningPass(const char *Name, Module &M, Function *Only,
                         FunctionAnalysisManager &FAM,
                         ModuleAnalysisManager *MAM, const Identities &Numbers)
    : Name(Name), M(M), Only(Only), Numbers(Numbers), FAM(FAM), MAM(MAM) {
  Running = this;
}

RunningPass::~RunningPass() { Running = nullptr; }

RunningPass &running() {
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
  if (Only && Only != &F && !F.isDeclaration())
    require(false, "A function pass may edit only its own function, " +
                       spelled(*Only) + ". To edit " + spelled(F) +
                       ", write a px.module_pass.");
  HasEdited = true;
  PreservedAnalyses Kept;
  if (ChangesCFG)
    BlockOrder.clear();
  else
    Kept.preserveSet<CFGAnalyses>();
  FAM.invalidate(F, Kept);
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
  // Each change to the CFG drops the tree.
  if (!FAM.getCachedResult<DominatorTreeAnalysis>(F))
    requireWholeBlocks(F);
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
  auto Place = [&](Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    BasicBlock *Own = I ? I->getParent() : cast<BasicBlock>(V);
    if (!BlockOrder.count(Own))
      for (BasicBlock &Block : *Own->getParent())
        BlockOrder.try_emplace(&Block, BlockOrder.size());
    return BlockOrder.lookup(Own);
  };
  // Functions come in the module's order only if they are numbered in it.
  Function *First = ownerOf(*Values[0]);
  if (any_of(Values, [&](Value *V) { return ownerOf(*V) != First; })) {
    BlockOrder.clear();
    for (Function &F : M)
      if (!F.empty())
        Place(&F.front());
  }
  llvm::stable_sort(Values, [&](Value *A, Value *B) {
    unsigned First = Place(A), Second = Place(B);
    if (First != Second || A == B)
      return First < Second;
    return cast<Instruction>(A)->comesBefore(cast<Instruction>(B));
  });
}

} // namespace px
