#include "record/fast/Surroundings.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace px {

using FunctionSet = SmallSetVector<Function *, 8>;

/// The inliner deletes a callee whose last call it has inlined, and then does
/// the same for the calls that came with it. It also lowers a callee's profile
/// counts.
static void addInlinedCallees(FunctionSet &Found) {
  auto IsInFound = [&](User *U) {
    auto *I = dyn_cast<Instruction>(U);
    return I ? Found.contains(I->getFunction()) : U->use_empty();
  };
  for (size_t Index = 0; Index < Found.size(); ++Index)
    for (Instruction &I : instructions(*Found[Index]))
      if (auto *Call = dyn_cast<CallBase>(&I))
        for (Value *Operand : Call->operand_values())
          if (auto *Callee = dyn_cast<Function>(Operand);
              Callee && !Callee->isDeclaration() && !Found.contains(Callee) &&
              (Callee->hasProfileData() ||
               (Callee->isDiscardableIfUnused() &&
                all_of(Callee->users(), IsInFound))))
            Found.insert(Callee);
}

/// A new signature means new calls.
static void addCallers(FunctionSet &Found) {
  for (Function *F : SmallVector<Function *>(Found.getArrayRef()))
    if (F->hasLocalLinkage() && !F->arg_empty())
      for (User *U : F->users())
        if (auto *Call = dyn_cast<CallBase>(U))
          Found.insert(Call->getFunction());
}

SmallVector<Function *> functionsAround(const Step &S) {
  if (S.Level != Scope::CGSCC)
    return {};
  FunctionSet Found;
  for (Value *F : S.Functions)
    Found.insert(cast<Function>(F));
  if (S.Name == "inline")
    addInlinedCallees(Found);
  else if (S.Name == "argpromotion" || S.Name == "attributor-cgscc")
    addCallers(Found);
  return to_vector(drop_begin(Found, S.Functions.size()));
}

SmallVector<GlobalValue *> usersOfBlockAddresses(Function &F) {
  SmallSetVector<User *, 16> Constants;
  for (BasicBlock &Block : F)
    if (BlockAddress *Address = BlockAddress::lookup(&Block))
      Constants.insert(Address);
  SmallSetVector<GlobalValue *, 4> Found;
  for (size_t Index = 0; Index < Constants.size(); ++Index)
    for (User *U : Constants[Index]->users())
      if (auto *I = dyn_cast<Instruction>(U))
        Found.insert(I->getFunction());
      else if (auto *G = dyn_cast<GlobalValue>(U))
        Found.insert(G);
      else
        Constants.insert(U);
  return to_vector(Found);
}

SmallVector<const BasicBlock *> blocksAround(const Step &S) {
  if (!S.Loop || S.IsFromPlugin)
    return {};
  const Loop &Nest = *S.Loop->getOutermostLoop();
  unsigned Blocks = Nest.getHeader()->getParent()->getMaxBlockNumber();
  if (Blocks < 16 * Nest.getNumBlocks())
    return {};
  SmallSetVector<const BasicBlock *, 32> Found(from_range, Nest.blocks());
  SmallVector<BasicBlock *> Exits;
  Nest.getExitBlocks(Exits);
  for (const BasicBlock *Preheader : predecessors(Nest.getHeader())) {
    Found.insert(Preheader);
    Found.insert_range(predecessors(Preheader));
  }
  for (const BasicBlock *Exit : Exits) {
    Found.insert(Exit);
    Found.insert_range(successors(Exit));
    for (const PHINode &Phi : Exit->phis())
      for (const User *U : Phi.users())
        Found.insert(cast<Instruction>(U)->getParent());
  }
  return to_vector(Found);
}

} // namespace px
