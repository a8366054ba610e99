#include "ir/Editing.h"
#include "Schema.h"
#include "ir/CallGraphWalk.h"
#include "ir/RunningPass.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace px {

/// Returns how a message refers to V: "%x", or "the store" if it has no result.
static std::string nameForMessage(Value &V) {
  return V.getType()->isVoidTy() ? "the " + opcodeOf(cast<Instruction>(V))
                                 : spelled(V);
}

/// Returns what follows "This" in a message: "add, %x," or just "store".
static std::string opcodeAndName(Instruction &I) {
  return opcodeOf(I) + (I.getType()->isVoidTy() ? "" : ", " + spelled(I) + ",");
}

void requireUsable(Value &V, Function &F) {
  if (V.getType()->isVoidTy())
    requireType(false, "There is no value to use: " + nameForMessage(V) +
                           " gives none.");
  if (Function *Owner = ownerOf(V); Owner && Owner != &F)
    require(false, spelled(V) + " belongs to " + spelled(*Owner) + ", so " +
                       spelled(F) + " cannot use it.");
  requireReachableInWalk(V, F);
}

void requireOfType(Value &V, Type *Ty, const Twine &What) {
  if (V.getType() != Ty)
    requireType(false, What + " must be " + spelledType(Ty) + ", but " +
                           nameForMessage(V) + " is " + typeOf(V) + ".");
}

/// Throws if anything but V itself uses V.
static void requireUnused(Value &V) {
  Strings Users;
  for (User *U : V.users())
    if (U != &V)
      Users.push_back(isa<Instruction>(U) ? nameForMessage(*U) : "a constant");
  if (Users.empty())
    return;
  std::string More =
      Users.size() > 1 ? " and " + utostr(Users.size() - 1) + " more" : "";
  require(false, spelled(V) + " cannot be erased, since it is still used by " +
                     Users[0] + More +
                     ". Erase its users first, or replace it.");
}

void setName(Value &V, std::string Name) {
  require(!Name.empty() && !all_of(Name, isDigit) &&
              !StringRef(Name).contains('\0'),
          "A name must have a letter in it, and no null character.");
  requireType(!V.getType()->isVoidTy() && (ownerOf(V) || isa<GlobalValue>(V)),
              "Only a result, an argument, a block or a global has a name.");
  if (Function *F = ownerOf(V))
    runningPass().willEditInstructions(*F);
  else
    require(!runningPass().OnlyFunction && !V.getName().starts_with("llvm."),
            "Only a px.module_pass may rename a global, and none may rename "
            "LLVM's own.");
  // Such a name would make a function an intrinsic, and LLVM assumes that the
  // calls of an intrinsic are well formed.
  require(!isa<GlobalValue>(V) || !StringRef(Name).starts_with("llvm."),
          "A name that begins with llvm. is LLVM's own.");
  runningPass().HasEdited = true;
  V.setName(Name);
}

/// Tells the running pass that an operand of I is about to become New.
static void willSetOperand(Instruction &I, Value &New) {
  if (isa<BasicBlock>(New))
    return runningPass().willEdit(*I.getFunction(), /*ChangesCFG=*/true);
  runningPass().willEditInstructions(*I.getFunction());
  runningPass().noteEditOf(I);
}

void replaceUses(Value &Old, Value &New) {
  require(&Old != &New, "A value cannot be replaced with itself.");
  requireOfType(New, Old.getType(),
                "The replacement for " + nameForMessage(Old));
  Values Users = usersOf(Old);
  // Skip New itself, so that x can be replaced with a value computed from x.
  llvm::erase(Users, &New);
  auto *NewInstruction = dyn_cast<Instruction>(&New);
  bool ReplacesAll =
      isa<Instruction, Argument>(Old) &&
      !(NewInstruction && is_contained(NewInstruction->operand_values(), &Old));
  if (ReplacesAll)
    requireUsable(New, *ownerOf(Old));
  SmallVector<Use *> Operands;
  for (Value *U : Users) {
    requireUsable(New, *ownerOf(*U));
    for (Use &Operand : cast<Instruction>(U)->operands())
      if (Operand == &Old)
        requireFitsOperand(*Operands.emplace_back(&Operand), New);
  }
  for (Value *U : Users)
    willSetOperand(*cast<Instruction>(U), New);
  if (ReplacesAll)
    return Old.replaceAllUsesWith(&New);
  for (Use *Operand : Operands)
    *Operand = &New;
}

/// Tells the running pass that I is about to be moved, copied or erased.
static void willMoveOrErase(Instruction &I) {
  if (I.isTerminator())
    return runningPass().willEdit(*I.getFunction(), /*ChangesCFG=*/true);
  runningPass().willEditInstructions(*I.getFunction());
  runningPass().noteEditOf(I);
}

/// Removes one incoming value for Block from each phi in To.
static void dropEdge(BasicBlock *Block, BasicBlock *To) {
  for (PHINode &Phi : To->phis())
    if (int Index = Phi.getBasicBlockIndex(Block); Index >= 0)
      Phi.removeIncomingValue(Index, /*DeletePHIIfEmpty=*/false);
}

void eraseInstruction(Instruction &I) {
  requireUnused(I);
  willMoveOrErase(I);
  noteErasing(I, "This " + opcodeAndName(I) +
                     " has been erased, so it cannot be used any more.");
  BasicBlock *Block = I.getParent();
  SmallVector<BasicBlock *> LostSuccessors;
  if (I.isTerminator())
    append_range(LostSuccessors, successors(&I));
  if (!isa<PHINode>(I))
    salvageDebugInfo(I);
  if (!I.use_empty())
    I.replaceAllUsesWith(PoisonValue::get(I.getType()));
  I.eraseFromParent();
  // If the block has no terminator now, the next one may bring the edges back.
  if (LostSuccessors.empty() || !Block->getTerminator())
    return;
  for (BasicBlock *Kept : successors(Block))
    if (auto *Entry = find(LostSuccessors, Kept); Entry != LostSuccessors.end())
      LostSuccessors.erase(Entry);
  for (BasicBlock *To : LostSuccessors)
    dropEdge(Block, To);
}

void replaceInstruction(Instruction &Old, Value &New, bool GivesName) {
  require(&Old != &New, "An instruction cannot be replaced with itself.");
  auto *NewInstruction = dyn_cast<Instruction>(&New);
  if (NewInstruction && is_contained(NewInstruction->operand_values(), &Old))
    require(false, nameForMessage(New) + " uses " + spelled(Old) +
                       ", which therefore cannot be erased. To keep it, call "
                       "replace_uses_with.");
  requireOfType(New, Old.getType(),
                "The replacement for " + nameForMessage(Old));
  if (!Old.getType()->isVoidTy())
    replaceUses(Old, New);
  noteErasing(
      Old,
      "This " + opcodeAndName(Old) +
          " has been erased by replace_with, so it cannot be used any more.");
  if (GivesName && Old.hasName() && ownerOf(New) == Old.getFunction()) {
    runningPass().willEditInstructions(*Old.getFunction());
    New.takeName(&Old);
  }
  eraseInstruction(Old);
}

void moveInstruction(Instruction &I, Value &Where) {
  require(ownerOf(Where) == I.getFunction(),
          "An instruction cannot move to another function.");
  auto *Next = dyn_cast<Instruction>(&Where);
  if (Next == &I)
    return;
  BasicBlock *Block = Next ? Next->getParent() : cast<BasicBlock>(&Where);
  requirePhisFirst(I.getOpcode(), *Block, Next, &I);
  willMoveOrErase(I);
  // At the end of the block, I may land after the terminator.
  if (!Next)
    runningPass().willEdit(*I.getFunction(), /*ChangesCFG=*/true);
  I.moveBefore(*Block, Next ? Next->getIterator() : Block->end());
}

Value *cloneInstruction(Instruction &I) {
  willMoveOrErase(I);
  Instruction *Copy = I.clone();
  Copy->insertBefore(I.getIterator());
  if (!Copy->getType()->isVoidTy())
    Copy->setName((I.hasName() ? I.getName() : I.getOpcodeName()) + ".copy");
  runningPass().noteEditOf(*Copy);
  return Copy;
}

void setOperand(Instruction &I, unsigned Position, Value &New) {
  requireUsable(New, *I.getFunction());
  requireOfType(New, I.getOperand(Position)->getType(),
                "Operand " + Twine(Position) + " of " + nameForMessage(I));
  requireFitsOperand(I.getOperandUse(Position), New);
  willSetOperand(I, New);
  I.setOperand(Position, &New);
}

void setSuccessor(Instruction &I, unsigned Position, BasicBlock &New) {
  unsigned Count = I.isTerminator() ? I.getNumSuccessors() : 0;
  if (Position >= Count)
    throw UsageError("IndexError", "This " + opcodeOf(I) +
                                       " has no successor " + Twine(Position) +
                                       ": it has " + Twine(Count) + ".");
  requireUsable(New, *I.getFunction());
  if (I.getSuccessor(Position) == &New)
    return;
  runningPass().willEdit(*I.getFunction(), /*ChangesCFG=*/true);
  dropEdge(I.getParent(), I.getSuccessor(Position));
  I.setSuccessor(Position, &New);
}

static PHINode &asPhi(Instruction &I) {
  requireType(isa<PHINode>(I),
              "Only a phi has incoming values, and this is a " + opcodeOf(I) +
                  ".");
  return cast<PHINode>(I);
}

void addIncoming(Instruction &I, Value &V, BasicBlock &From) {
  PHINode &Phi = asPhi(I);
  requireUsable(V, *I.getFunction());
  requireUsable(From, *I.getFunction());
  requireOfType(V, I.getType(), "An incoming value of " + spelled(I));
  runningPass().willEdit(*I.getFunction());
  Phi.addIncoming(&V, &From);
}

void removeIncoming(Instruction &I, BasicBlock &From) {
  int Index = asPhi(I).getBasicBlockIndex(&From);
  require(Index >= 0,
          spelled(I) + " has no incoming value from " + spelled(From) + ".");
  runningPass().willEdit(*I.getFunction());
  asPhi(I).removeIncomingValue(Index, /*DeletePHIIfEmpty=*/false);
}

void addCase(Instruction &I, Value &V, BasicBlock &To) {
  requireType(
      isa<SwitchInst>(I) && isa<ConstantInt>(V),
      "A case must be an integer constant, and only a switch has cases.");
  requireOfType(V, I.getOperand(0)->getType(), "A case");
  requireUsable(To, *I.getFunction());
  runningPass().willEdit(*I.getFunction(), /*ChangesCFG=*/true);
  cast<SwitchInst>(I).addCase(cast<ConstantInt>(&V), &To);
  I.setMetadata(LLVMContext::MD_prof, nullptr);
}

Value *addBlock(Function &F, std::string Name) {
  require(!F.isDeclaration() || !runningPass().OnlyFunction,
          "Only a px.module_pass may define a function.");
  runningPass().willEdit(F, /*ChangesCFG=*/true);
  for (Argument &A : F.args())
    if (F.empty() && !A.hasName())
      A.setName("a" + Twine(A.getArgNo()));
  return BasicBlock::Create(F.getContext(), Name, &F);
}

Value *splitBlock(Instruction &At, std::string Name) {
  require(At.getParent()->getTerminator(),
          "A block with no terminator cannot be split.");
  require(!isa<PHINode>(At) && !At.isEHPad(),
          "A " + opcodeOf(At) + " must stay at the top of its block.");
  runningPass().willEdit(*At.getFunction(), /*ChangesCFG=*/true);
  return At.getParent()->splitBasicBlock(&At, Name);
}

void eraseBlock(BasicBlock &Block) {
  require(!Block.isEntryBlock(), "The entry block cannot be erased.");
  for (User *U : Block.users())
    if (auto *From = dyn_cast<Instruction>(U);
        !From || From->getParent() != &Block)
      require(false,
              spelled(Block) + " cannot be erased, since " +
                  (From ? spelled(*From->getParent()) + " still leads to it"
                        : "its address is taken") +
                  ".");
  for (Instruction &I : Block)
    for (User *U : I.users())
      if (auto *UserInstruction = cast<Instruction>(U);
          UserInstruction->getParent() != &Block) {
        auto *Phi = dyn_cast<PHINode>(UserInstruction);
        require(Phi && Phi->getBasicBlockIndex(&Block) >= 0,
                spelled(Block) + " cannot be erased, since " +
                    nameForMessage(*UserInstruction) + " still uses " +
                    spelled(I) + ".");
      }
  Function &F = *Block.getParent();
  runningPass().willEdit(F, /*ChangesCFG=*/true);
  // A phi may still name it, though no edge is left.
  for (BasicBlock &Other : F)
    for (PHINode &Phi : Other.phis())
      Phi.removeIncomingValueIf(
          [&](unsigned Index) { return Phi.getIncomingBlock(Index) == &Block; },
          /*DeletePHIIfEmpty=*/false);
  for (Instruction &I : Block)
    if (!I.use_empty())
      I.replaceAllUsesWith(PoisonValue::get(I.getType()));
  noteErasing(Block, "The block " + spelled(Block) + " has been erased.");
  Block.dropAllReferences();
  Block.eraseFromParent();
}

void eraseUnreachable(Function &F) {
  // This throws unless every block is terminated.
  runningPass().cfgAnalysesOf(F);
  df_iterator_default_set<BasicBlock *> Reached;
  for (BasicBlock *Block : depth_first_ext(&F, Reached))
    (void)Block;
  SmallVector<BasicBlock *> Dead;
  for (BasicBlock &Block : F)
    if (!Reached.count(&Block))
      Dead.push_back(&Block);
  if (Dead.empty())
    return;
  runningPass().willEdit(F, /*ChangesCFG=*/true);
  for (BasicBlock &Block : F)
    for (PHINode &Phi : Block.phis())
      Phi.removeIncomingValueIf(
          [&](unsigned Index) {
            return !Reached.count(Phi.getIncomingBlock(Index));
          },
          /*DeletePHIIfEmpty=*/false);
  for (BasicBlock *Block : Dead)
    for (Instruction &I : *Block)
      if (!I.use_empty())
        I.replaceAllUsesWith(PoisonValue::get(I.getType()));
  for (BasicBlock *Block : Dead)
    Block->dropAllReferences();
  for (BasicBlock *Block : Dead)
    Block->eraseFromParent();
}

void eraseGlobal(GlobalValue &G) {
  require(!runningPass().OnlyFunction,
          "Only a px.module_pass may erase a function or a global.");
  G.removeDeadConstantUsers();
  requireUnused(G);
  if (auto *F = dyn_cast<Function>(&G))
    runningPass().willErase(*F);
  runningPass().HasEdited = true;
  G.eraseFromParent();
}

template <typename Kind> static void emitRemark(Value &At, StringRef Message) {
  auto *F = dyn_cast<Function>(&At);
  F = F ? F : ownerOf(At);
  require(!F->isDeclaration(),
          "A remark must be about a function that has a body.");
  auto *I = dyn_cast<Instruction>(&At);
  auto *Block = I ? I->getParent() : dyn_cast<BasicBlock>(&At);
  DiagnosticLocation Place = I ? DiagnosticLocation(I->getDebugLoc())
                               : DiagnosticLocation(F->getSubprogram());
  Kind Remark(runningPass().Name, "Python", Place, Block ? Block : &F->front());
  At.getContext().diagnose(Remark << Message);
}

void remark(Value &At, int Kind, std::string Message) {
  switch (RemarkKind(Kind)) {
  case RemarkKind::Passed:
    return emitRemark<OptimizationRemark>(At, Message);
  case RemarkKind::Missed:
    return emitRemark<OptimizationRemarkMissed>(At, Message);
  case RemarkKind::Analysis:
    return emitRemark<OptimizationRemarkAnalysis>(At, Message);
  }
}

} // namespace px
