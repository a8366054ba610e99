#include "analysis/Flow.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/DominanceFrontier.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace px {

/// Creates a function that has these edges and no other instructions.
static Function &
buildSkeleton(Module &M, const std::vector<std::vector<int>> &Successors) {
  IRBuilder<> Builder(M.getContext());
  Function *F = Function::Create(FunctionType::get(Builder.getVoidTy(), false),
                                 Function::ExternalLinkage, "", M);
  std::vector<BasicBlock *> Blocks;
  for (size_t Count = Successors.size(); Count; --Count)
    Blocks.push_back(BasicBlock::Create(M.getContext(), "", F));
  for (auto [Block, Targets] : zip(Blocks, Successors)) {
    Builder.SetInsertPoint(Block);
    IndirectBrInst *Branch =
        Builder.CreateIndirectBr(PoisonValue::get(Builder.getPtrTy()));
    for (int Target : Targets)
      Branch->addDestination(Blocks.at(Target));
  }
  return *F;
}

static int positionOf(const BasicBlock *Block) {
  return Block ? static_cast<int>(Block->getNumber()) : -1;
}

/// Returns a block's entry for Flow::Dominators or Flow::PostDominators.
template <typename Tree>
static std::optional<int> parentInTree(const Tree &T, const BasicBlock &Block) {
  auto *Node = T.getNode(&Block);
  if (!Node)
    return std::nullopt;
  return positionOf(Node->getIDom() ? Node->getIDom()->getBlock() : nullptr);
}

Flow analyseFlow(const std::vector<std::vector<int>> &Successors) {
  LLVMContext Context;
  Module M("", Context);
  Function &F = buildSkeleton(M, Successors);
  DominatorTree Dominators(F);
  PostDominatorTree PostDominators(F);
  DominanceFrontier Frontiers;
  Frontiers.analyze(Dominators);

  Flow Result;
  for (BasicBlock &Block : F) {
    Result.Dominators.push_back(parentInTree(Dominators, Block));
    Result.PostDominators.push_back(parentInTree(PostDominators, Block));
    std::vector<int> &Frontier = Result.Frontiers.emplace_back();
    if (auto Entry = Frontiers.find(&Block); Entry != Frontiers.end())
      transform(Entry->second, std::back_inserter(Frontier), positionOf);
    sort(Frontier);
  }
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  for (auto [From, To] : BackEdges)
    Result.BackEdges.emplace_back(positionOf(From), positionOf(To));
  LoopInfo Loops(Dominators);
  for (const Loop *L : Loops.getLoopsInPreorder())
    transform(L->blocks(), std::back_inserter(Result.Loops.emplace_back()),
              positionOf);
  return Result;
}

} // namespace px
