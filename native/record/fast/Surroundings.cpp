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

/// Adds the callees that the inliner may delete or edit. It deletes a callee
/// whose last call it has inlined, and then does the same for the calls that
/// came with the body. It also lowers a callee's profile counts.
static void addInlinedCallees(FunctionSet &Affected) {
  auto IsInAffectedFunction = [&](User *U) {
    auto *I = dyn_cast<Instruction>(U);
    return I ? Affected.contains(I->getFunction()) : U->use_empty();
  };
  for (size_t Index = 0; Index < Affected.size(); ++Index)
    for (Instruction &I : instructions(*Affected[Index]))
      if (auto *Call = dyn_cast<CallBase>(&I))
        for (Value *Operand : Call->operand_values())
          if (auto *Callee = dyn_cast<Function>(Operand);
              Callee && !Callee->isDeclaration() &&
              !Affected.contains(Callee) &&
              (Callee->hasProfileData() ||
               (Callee->isDiscardableIfUnused() &&
                all_of(Callee->users(), IsInAffectedFunction))))
            Affected.insert(Callee);
}

/// Adds the callers of each function whose signature may change, since their
/// calls would be rewritten.
static void addCallers(FunctionSet &Affected) {
  for (Function *F : SmallVector<Function *>(Affected.getArrayRef()))
    if (F->hasLocalLinkage() && !F->arg_empty())
      for (User *U : F->users())
        if (auto *Call = dyn_cast<CallBase>(U))
          Affected.insert(Call->getFunction());
}

SmallVector<Function *> functionsAround(const Step &S) {
  if (S.Level != Scope::CGSCC)
    return {};
  FunctionSet Affected;
  for (Value *F : S.Functions)
    Affected.insert(cast<Function>(F));
  if (S.Name == "inline")
    addInlinedCallees(Affected);
  else if (S.Name == "argpromotion" || S.Name == "attributor-cgscc")
    addCallers(Affected);
  return to_vector(drop_begin(Affected, S.Functions.size()));
}

SmallVector<GlobalValue *> usersOfBlockAddresses(Function &F) {
  SmallSetVector<User *, 16> Constants;
  for (BasicBlock &Block : F)
    if (BlockAddress *Address = BlockAddress::lookup(&Block))
      Constants.insert(Address);
  SmallSetVector<GlobalValue *, 4> Users;
  for (size_t Index = 0; Index < Constants.size(); ++Index)
    for (User *U : Constants[Index]->users())
      if (auto *I = dyn_cast<Instruction>(U))
        Users.insert(I->getFunction());
      else if (auto *G = dyn_cast<GlobalValue>(U))
        Users.insert(G);
      else
        Constants.insert(U);
  return to_vector(Users);
}

SmallVector<const BasicBlock *> blocksAround(const Step &S) {
  if (!S.Loop || S.IsFromPlugin)
    return {};
  const Loop &Nest = *S.Loop->getOutermostLoop();
  unsigned BlockCount = Nest.getHeader()->getParent()->getMaxBlockNumber();
  if (BlockCount < 16 * Nest.getNumBlocks())
    return {};
  SmallSetVector<const BasicBlock *, 32> Nearby(from_range, Nest.blocks());
  SmallVector<BasicBlock *> Exits;
  Nest.getExitBlocks(Exits);
  for (const BasicBlock *Preheader : predecessors(Nest.getHeader())) {
    Nearby.insert(Preheader);
    Nearby.insert_range(predecessors(Preheader));
  }
  for (const BasicBlock *Exit : Exits) {
    Nearby.insert(Exit);
    Nearby.insert_range(successors(Exit));
    for (const PHINode &Phi : Exit->phis())
      for (const User *U : Phi.users())
        Nearby.insert(cast<Instruction>(U)->getParent());
  }
  return to_vector(Nearby);
}

} // namespace px
