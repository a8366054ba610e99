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

static std::string named(Value &V) {
  return V.getType()->isVoidTy() ? "the " + opcodeOf(cast<Instruction>(V))
                                 : spelled(V);
}

static std::string described(Instruction &I) {
  return opcodeOf(I) + (I.getType()->isVoidTy() ? "" : ", " + spelled(I) + ",");
}

void requireUsable(Value &V, Function &F) {
  if (V.getType()->isVoidTy())
    requireType(false,
                "There is no value to use: " + named(V) + " gives none.");
  if (Function *Owner = ownerOf(V); Owner && Owner != &F)
    require(false, spelled(V) + " belongs to " + spelled(*Owner) + ", so " +
                       spelled(F) + " cannot use it.");
  requireReachableInWalk(V, F);
}

void requireOfType(Value &V, Type *Ty, const Twine &What) {
  if (V.getType() != Ty)
    requireType(false, What + " must be " + spelledType(Ty) + ", but " +
                           named(V) + " is " + typeOf(V) + ".");
}

static void requireUnused(Value &V) {
  Words Users;
  for (User *U : V.users())
    if (U != &V)
      Users.push_back(isa<Instruction>(U) ? named(*U) : "a constant");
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
    running().willEditInstructions(*F);
  else
    require(!running().Only && !V.getName().starts_with("llvm."),
            "Only a px.module_pass may rename a global, and none may rename "
            "LLVM's own.");
  // A function of such a name is an intrinsic, whose calls LLVM takes on trust.
  require(!isa<GlobalValue>(V) || !StringRef(Name).starts_with("llvm."),
          "A name that begins with llvm. is LLVM's own.");
  running().HasEdited = true;
  V.setName(Name);
}

/// Call it just before an instruction's operand becomes New.
static void willSetOperand(Instruction &I, Value &New) {
  if (isa<BasicBlock>(New))
    return running().willEdit(*I.getFunction(), /*ChangesCFG=*/true);
  running().willEditInstructions(*I.getFunction());
  running().noteEditOf(I);
}

void replaceUses(Value &Old, Value &New) {
  require(&Old != &New, "A value cannot be replaced with itself.");
  requireOfType(New, Old.getType(), "What replaces " + named(Old));
  Values Users = usersOf(Old);
  // So that x can be replaced with something that is made of x.
  llvm::erase(Users, &New);
  auto *Made = dyn_cast<Instruction>(&New);
  bool ReplacesAll = isa<Instruction, Argument>(Old) &&
                     !(Made && is_contained(Made->operand_values(), &Old));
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

/// Call it just before an instruction is moved, copied or erased.
static void willPlace(Instruction &I) {
  if (I.isTerminator())
    return running().willEdit(*I.getFunction(), /*ChangesCFG=*/true);
  running().willEditInstructions(*I.getFunction());
  running().noteEditOf(I);
}

/// Takes one edge from Block out of To's phis.
static void dropEdge(BasicBlock *Block, BasicBlock *To) {
  for (PHINode &Phi : To->phis())
    if (int At = Phi.getBasicBlockIndex(Block); At >= 0)
      Phi.removeIncomingValue(At, /*DeletePHIIfEmpty=*/false);
}

void eraseInstruction(Instruction &I) {
  requireUnused(I);
  willPlace(I);
  noteErasing(I, "This " + described(I) +
                     " has been erased, so it cannot be used any more.");
  BasicBlock *Block = I.getParent();
  SmallVector<BasicBlock *> Lost;
  if (I.isTerminator())
    append_range(Lost, successors(&I));
  if (!isa<PHINode>(I))
    salvageDebugInfo(I);
  if (!I.use_empty())
    I.replaceAllUsesWith(PoisonValue::get(I.getType()));
  I.eraseFromParent();
  // With no terminator yet, there is no telling which edges will come back.
  if (Lost.empty() || !Block->getTerminator())
    return;
  for (BasicBlock *Kept : successors(Block))
    if (auto *Found = find(Lost, Kept); Found != Lost.end())
      Lost.erase(Found);
  for (BasicBlock *To : Lost)
    dropEdge(Block, To);
}

void replaceInstruction(Instruction &Old, Value &New, bool GivesName) {
  require(&Old != &New, "An instruction cannot be replaced with itself.");
  auto *Made = dyn_cast<Instruction>(&New);
  if (Made && is_contained(Made->operand_values(), &Old))
    require(
        false,
        named(New) + " uses " + spelled(Old) +
            ", which therefore cannot go. To keep it, call replace_uses_with.");
  requireOfType(New, Old.getType(), "What replaces " + named(Old));
  if (!Old.getType()->isVoidTy())
    replaceUses(Old, New);
  noteErasing(
      Old,
      "This " + described(Old) +
          " has been erased by replace_with, so it cannot be used any more.");
  if (GivesName && Old.hasName() && ownerOf(New) == Old.getFunction()) {
    running().willEditInstructions(*Old.getFunction());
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
  willPlace(I);
  // At the end, it may come after a terminator.
  if (!Next)
    running().willEdit(*I.getFunction(), /*ChangesCFG=*/true);
  I.moveBefore(*Block, Next ? Next->getIterator() : Block->end());
}

Value *cloneInstruction(Instruction &I) {
  willPlace(I);
  Instruction *Copy = I.clone();
  Copy->insertBefore(I.getIterator());
  if (!Copy->getType()->isVoidTy())
    Copy->setName((I.hasName() ? I.getName() : I.getOpcodeName()) + ".copy");
  running().noteEditOf(*Copy);
  return Copy;
}

void setOperand(Instruction &I, unsigned Position, Value &New) {
  requireUsable(New, *I.getFunction());
  requireOfType(New, I.getOperand(Position)->getType(),
                "Operand " + Twine(Position) + " of " + named(I));
  requireFitsOperand(I.getOperandUse(Position), New);
  willSetOperand(I, New);
  I.setOperand(Position, &New);
}

void setSuccessor(Instruction &I, unsigned Position, BasicBlock &New) {
  unsigned Count = I.isTerminator() ? I.getNumSuccessors() : 0;
  if (Position >= Count)
    throw Mistake("IndexError", "This " + opcodeOf(I) + " has no successor " +
                                    Twine(Position) + ": it has " +
                                    Twine(Count) + ".");
  requireUsable(New, *I.getFunction());
  if (I.getSuccessor(Position) == &New)
    return;
  running().willEdit(*I.getFunction(), /*ChangesCFG=*/true);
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
  requireOfType(V, I.getType(), "What comes into " + spelled(I));
  running().willEdit(*I.getFunction());
  Phi.addIncoming(&V, &From);
}

void removeIncoming(Instruction &I, BasicBlock &From) {
  int At = asPhi(I).getBasicBlockIndex(&From);
  require(At >= 0,
          "Nothing comes into " + spelled(I) + " from " + spelled(From) + ".");
  running().willEdit(*I.getFunction());
  asPhi(I).removeIncomingValue(At, /*DeletePHIIfEmpty=*/false);
}

void addCase(Instruction &I, Value &V, BasicBlock &To) {
  requireType(isa<SwitchInst>(I) && isa<ConstantInt>(V),
              "A case is a number, and only a switch has cases.");
  requireOfType(V, I.getOperand(0)->getType(), "A case");
  requireUsable(To, *I.getFunction());
  running().willEdit(*I.getFunction(), /*ChangesCFG=*/true);
  cast<SwitchInst>(I).addCase(cast<ConstantInt>(&V), &To);
  I.setMetadata(LLVMContext::MD_prof, nullptr);
}

Value *addBlock(Function &F, std::string Name) {
  require(!F.isDeclaration() || !running().Only,
          "Only a px.module_pass may define a function.");
  running().willEdit(F, /*ChangesCFG=*/true);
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
  running().willEdit(*At.getFunction(), /*ChangesCFG=*/true);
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
      if (auto *Own = cast<Instruction>(U); Own->getParent() != &Block) {
        auto *Phi = dyn_cast<PHINode>(Own);
        require(Phi && Phi->getBasicBlockIndex(&Block) >= 0,
                spelled(Block) + " cannot be erased, since " + named(*Own) +
                    " still uses " + spelled(I) + ".");
      }
  Function &F = *Block.getParent();
  running().willEdit(F, /*ChangesCFG=*/true);
  // A phi may still name it, though no edge is left.
  for (BasicBlock &Other : F)
    for (PHINode &Phi : Other.phis())
      Phi.removeIncomingValueIf(
          [&](unsigned At) { return Phi.getIncomingBlock(At) == &Block; },
          /*DeletePHIIfEmpty=*/false);
  for (Instruction &I : Block)
    if (!I.use_empty())
      I.replaceAllUsesWith(PoisonValue::get(I.getType()));
  noteErasing(Block, "The block " + spelled(Block) + " has been erased.");
  Block.dropAllReferences();
  Block.eraseFromParent();
}

void eraseUnreachable(Function &F) {
  running().cfgAnalysesOf(F);
  df_iterator_default_set<BasicBlock *> Reached;
  for (BasicBlock *Block : depth_first_ext(&F, Reached))
    (void)Block;
  SmallVector<BasicBlock *> Dead;
  for (BasicBlock &Block : F)
    if (!Reached.count(&Block))
      Dead.push_back(&Block);
  if (Dead.empty())
    return;
  running().willEdit(F, /*ChangesCFG=*/true);
  for (BasicBlock &Block : F)
    for (PHINode &Phi : Block.phis())
      Phi.removeIncomingValueIf(
          [&](unsigned At) { return !Reached.count(Phi.getIncomingBlock(At)); },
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
  require(!running().Only,
          "Only a px.module_pass may erase a function or a global.");
  G.removeDeadConstantUsers();
  requireUnused(G);
  if (auto *F = dyn_cast<Function>(&G))
    running().willErase(*F);
  running().HasEdited = true;
  G.eraseFromParent();
}

template <typename Kind> static void say(Value &At, StringRef Message) {
  auto *F = dyn_cast<Function>(&At);
  F = F ? F : ownerOf(At);
  require(!F->isDeclaration(), "A remark is about a function that has code.");
  auto *I = dyn_cast<Instruction>(&At);
  auto *Block = I ? I->getParent() : dyn_cast<BasicBlock>(&At);
  DiagnosticLocation Place = I ? DiagnosticLocation(I->getDebugLoc())
                               : DiagnosticLocation(F->getSubprogram());
  Kind Remark(running().Name, "Python", Place, Block ? Block : &F->front());
  At.getContext().diagnose(Remark << Message);
}

void remark(Value &At, int Kind, std::string Message) {
  switch (RemarkKind(Kind)) {
  case RemarkKind::Passed:
    return say<OptimizationRemark>(At, Message);
  case RemarkKind::Missed:
    return say<OptimizationRemarkMissed>(At, Message);
  case RemarkKind::Analysis:
    return say<OptimizationRemarkAnalysis>(At, Message);
  }
}

} // namespace px
