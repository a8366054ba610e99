#include "ir/Reading.h"
#include "analysis/Facts.h"
#include "inside/DetachedText.h"
#include "inside/Hooks.h"
#include "ir/RunningPass.h"
#include "record/PrintedText.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/DominanceFrontier.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace px {

template <typename Range> static Values toValues(Range &&Elements) {
  Values All;
  for (auto &Element : Elements)
    All.push_back(&Element);
  return All;
}

/// Returns the recording's number for an unnamed value, or "" if it has none
/// yet.
static std::string numberOf(Value &V) {
  const Identity *Ident = runningPass().Numbers.find(&V);
  return Ident ? Ident->Spelling : "";
}

std::string spelled(Value &V) {
  if (!isa<GlobalValue>(V) && !ownerOf(V))
    return printed([&](raw_ostream &Out) { V.printAsOperand(Out, false); });
  if (V.getType()->isVoidTy())
    return "";
  return (isa<GlobalValue>(V) ? "@" : "%") +
         (V.hasName() ? quotedName(V.getName()) : numberOf(V));
}

std::string blockName(BasicBlock &Block) {
  return Block.hasName() ? Block.getName().str() : numberOf(Block);
}

std::string spelledType(Type *Ty) {
  return printed(
      [&](raw_ostream &Out) { Ty->print(Out, false, /*NoDetails=*/true); });
}

std::string typeOf(Value &V) { return spelledType(V.getType()); }

std::string textOf(Instruction &I) {
  std::string Text;
  withoutHooks([&] {
    Text = printDetached(I, [](Value &V) {
      return V.hasName() ? V.getName().str() : "px.unnamed." + numberOf(V);
    });
  });
  return Text;
}

Values usersOf(Value &V) {
  RunningPass &Pass = runningPass();
  Values Users;
  auto IsVisible = [&](Function &F) {
    return ownerOf(V) || !Pass.OnlyFunction || &F == Pass.OnlyFunction;
  };
  // LLVM keeps no use-list for a simple constant, so search for its uses.
  if (!V.hasUseList()) {
    for (Function &F : make_filter_range(Pass.M, IsVisible))
      for (Instruction &I : instructions(F))
        if (is_contained(I.operand_values(), &V))
          Users.push_back(&I);
    return Users;
  }
  for (User *U : V.users())
    if (auto *I = dyn_cast<Instruction>(U);
        I && I->getParent() && IsVisible(*I->getFunction()))
      Users.push_back(I);
  Pass.sort(Users);
  Users.erase(llvm::unique(Users), Users.end());
  return Users;
}

std::string opcodeOf(Instruction &I) { return I.getOpcodeName(); }

std::string predicateOf(Instruction &I) {
  auto *Compare = dyn_cast<CmpInst>(&I);
  return Compare ? CmpInst::getPredicateName(Compare->getPredicate()).str()
                 : "";
}

std::string elementTypeOf(Value &V) {
  if (auto *Slot = dyn_cast<AllocaInst>(&V))
    return spelledType(Slot->getAllocatedType());
  if (auto *Address = dyn_cast<GetElementPtrInst>(&V))
    return spelledType(Address->getSourceElementType());
  auto *G = dyn_cast<GlobalValue>(&V);
  return G ? spelledType(G->getValueType()) : "";
}

Values operandsOf(Instruction &I) {
  return {I.value_op_begin(), I.value_op_end()};
}

Values incomingBlocksOf(Instruction &I) {
  auto *Phi = dyn_cast<PHINode>(&I);
  return Phi ? Values(Phi->block_begin(), Phi->block_end()) : Values();
}

Value *parentOf(Value &V) {
  if (auto *I = dyn_cast<Instruction>(&V))
    return I->getParent();
  return ownerOf(V);
}

std::vector<std::tuple<std::string, unsigned, unsigned, std::string>>
locationOfInstruction(Instruction &I) {
  std::vector<std::tuple<std::string, unsigned, unsigned, std::string>> Chain;
  for (DILocation *Location = I.getDebugLoc(); Location;
       Location = Location->getInlinedAt())
    Chain.emplace_back(Location->getFilename(), Location->getLine(),
                       Location->getColumn(),
                       Location->getScope()->getSubprogram()->getName());
  return Chain;
}

Values childrenOf(Value &V) {
  auto *Block = dyn_cast<BasicBlock>(&V);
  return Block ? toValues(*Block) : toValues(cast<Function>(V));
}

Values instructionsOf(Function &F) { return toValues(instructions(F)); }
Values argumentsOf(Function &F) {
  return F.empty() ? Values() : toValues(F.args());
}
Value *terminatorOf(BasicBlock &Block) { return Block.getTerminator(); }

Values successorsOf(BasicBlock &Block) {
  return Block.getTerminator() ? Values(succ_begin(&Block), succ_end(&Block))
                               : Values();
}

Values predecessorsOf(BasicBlock &Block) {
  Values Blocks(pred_begin(&Block), pred_end(&Block));
  runningPass().sort(Blocks);
  return Blocks;
}

Values definitions() {
  return toValues(make_filter_range(
      runningPass().M, [](Function &F) { return !F.isDeclaration(); }));
}

Values variables() { return toValues(runningPass().M.globals()); }

Value *globalNamed(std::string Name) {
  for (GlobalValue &G : runningPass().M.global_values())
    if (G.hasName() ? G.getName() == Name : numberOf(G) == Name)
      return &G;
  return nullptr;
}

template <typename Analysis>
static typename Analysis::Result &resultFor(Function &F) {
  return runningPass().cfgAnalysesOf(F).getResult<Analysis>(F);
}

Value *immediateDominatorOf(BasicBlock &Block) {
  auto *Node =
      resultFor<DominatorTreeAnalysis>(*Block.getParent()).getNode(&Block);
  return Node && Node->getIDom() ? Node->getIDom()->getBlock() : nullptr;
}

Values frontierOf(BasicBlock &Block) {
  auto &Frontiers = resultFor<DominanceFrontierAnalysis>(*Block.getParent());
  auto Entry = Frontiers.find(&Block);
  if (Entry == Frontiers.end())
    return {};
  Values Blocks(Entry->second.begin(), Entry->second.end());
  runningPass().sort(Blocks);
  return Blocks;
}

bool dominates(Value &A, Value &B) {
  requireType(isa<Instruction, BasicBlock>(B),
              "Only a block or an instruction is dominated.");
  require(ownerOf(A) == ownerOf(B), "The two are in different functions.");
  auto *First = dyn_cast<Instruction>(&A), *Second = dyn_cast<Instruction>(&B);
  BasicBlock *From = First ? First->getParent() : cast<BasicBlock>(&A);
  BasicBlock *To = Second ? Second->getParent() : cast<BasicBlock>(&B);
  if (From == To && First)
    return Second && First->comesBefore(Second);
  return resultFor<DominatorTreeAnalysis>(*From->getParent())
      .dominates(From, To);
}

std::vector<Values> loopsOf(Function &F) {
  std::vector<Values> Loops;
  for (Loop *L : resultFor<LoopAnalysis>(F).getLoopsInPreorder())
    Loops.emplace_back(L->block_begin(), L->block_end());
  return Loops;
}

std::string knownBits(Value &V) {
  if (!V.getType()->isIntOrIntVectorTy() && !V.getType()->isPtrOrPtrVectorTy())
    return "";
  Function &F = *ownerOf(V);
  return knownBitsOf(V, F, runningPass().analysesOf(F));
}

bool hasEffect(Instruction &I, unsigned Effect) {
  // Only for a load does the answer depend on more than the instruction.
  if (isa<LoadInst>(I)) {
    if (Effect != CanBeSpeculated)
      return ownEffectsOf(I) & Effect;
    // This throws unless the function is valid.
    runningPass().analysesOf(*I.getFunction());
  }
  return effectsOf(I) & Effect;
}

std::string aliasing(Function &F, Value &A, Value &B) {
  for (Value *V : {&A, &B}) {
    requireType(V->getType()->isPointerTy(), "alias takes pointers, and " +
                                                 spelled(*V) + " is " +
                                                 typeOf(*V) + ".");
    require(!ownerOf(*V) || ownerOf(*V) == &F,
            spelled(*V) + " is in another function.");
  }
  AliasResult::Kind Result =
      runningPass().analysesOf(F).getResult<AAManager>(F).alias(
          locationOf(A, F), locationOf(B, F));
  return printed([&](raw_ostream &Out) { Out << AliasResult(Result); });
}

} // namespace px
