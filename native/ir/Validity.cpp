#include "ir/Validity.h"
#include "ir/Reading.h"
#include "ir/RunningPass.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

namespace px {

void requirePhisFirst(unsigned Opcode, BasicBlock &Block, Instruction *Next,
                      const Instruction *Moving) {
  if (Opcode != Instruction::PHI)
    return require(
        !isa_and_nonnull<PHINode>(Next),
        "Only a phi can come before a phi. Use position_at_start(block).");
  Instruction *Previous = nullptr;
  if (Next)
    Previous = Next->getPrevNode();
  else if (!Block.empty())
    Previous = &Block.back();
  if (!Previous || isa<PHINode>(Previous))
    return;
  require(false, Twine("A phi must come first in its block") +
                     (Moving ? ", so it cannot move below the " +
                                   opcodeOf(*Previous) + "."
                             : ". Use position_at_start(block)."));
}

/// Throws unless an argument or the callee of Call may be set to New.
static void requireFitsCall(CallBase &Call, const Use &Operand, Value &New) {
  if (Call.isArgOperand(&Operand))
    require(!Call.paramHasAttr(Operand.getOperandNo(), Attribute::ImmArg) ||
                isa<ConstantInt, ConstantFP>(New),
            "That argument must be a number.");
  if (!Call.isCallee(&Operand))
    return;
  FunctionType *Wanted = Call.getFunctionType();
  auto *Callee = dyn_cast<Function>(&New);
  auto *Assembly = dyn_cast<InlineAsm>(&New);
  requireType((!Callee || Callee->getFunctionType() == Wanted) &&
                  (!Assembly || Assembly->getFunctionType() == Wanted),
              "The callee must be " + spelledType(Wanted) + ".");
  for (unsigned Index = 0; Callee && Index < Callee->arg_size(); ++Index)
    require(!Callee->hasParamAttribute(Index, Attribute::ImmArg) ||
                isa<ConstantInt, ConstantFP>(Call.getArgOperand(Index)),
            "Argument " + Twine(Index) + " of " + spelled(*Callee) +
                " must be a number.");
}

void requireFitsOperand(const Use &Operand, Value &New) {
  auto &User = *cast<Instruction>(Operand.getUser());
  require(&New != &User || isa<PHINode>(User), "Only a phi can use itself.");
  if (auto *Call = dyn_cast<CallBase>(&User))
    requireFitsCall(*Call, Operand, New);
  if (isa<LandingPadInst>(User))
    require(isa<Constant>(New), "A landingpad's clause must be a constant.");
  // The token of a pad says which pad it is, and LLVM casts it to that kind.
  if (User.isEHPad() || isa<CatchReturnInst, CleanupReturnInst>(User))
    if (auto *Pad = dyn_cast<Instruction>(Operand.get());
        Pad && New.getType()->isTokenTy())
      require(New.getValueID() == Pad->getValueID(),
              "That operand must be a " + opcodeOf(*Pad) + ".");
  auto *Address = dyn_cast<GetElementPtrInst>(&User);
  if (!Address || !Operand.getOperandNo())
    return;
  SmallVector<Value *> Indices(Address->indices());
  Indices[Operand.getOperandNo() - 1] = &New;
  require(GetElementPtrInst::getIndexedType(Address->getSourceElementType(),
                                            Indices) ==
              Address->getResultElementType(),
          "With that index, the getelementptr would lead to another type, or "
          "to none.");
}

void requireTerminatedBlocks(Function &F) {
  auto Refuse = [](BasicBlock &Block, const Twine &Problem) {
    require(false, "The block " + spelled(Block) + " has " + Problem +
                       ", so the function cannot be analysed.");
  };
  for (BasicBlock &Block : F) {
    for (Instruction &I : Block)
      if (I.isTerminator() && &I != &Block.back())
        Refuse(Block, "code after its " + opcodeOf(I));
    if (!Block.getTerminator())
      Refuse(Block, "no terminator yet");
  }
}

/// Returns whether the checks made at each edit cover everything about I except
/// dominance.
static bool isSimple(const Instruction &I) {
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
             GetElementPtrInst, LoadInst, StoreInst, AllocaInst, FreezeInst,
             ExtractValueInst, InsertValueInst, ExtractElementInst,
             InsertElementInst, ShuffleVectorInst>(I);
}

void ValidityChecker::noteEditOf(Instruction &I) {
  Unchecked &Pending = Edits[I.getFunction()];
  Pending.NeedsVerifier |= !isSimple(I);
  Pending.Instructions.emplace_back(&I);
}

/// Returns whether I's operands dominate it, and it dominates its uses.
static bool respectsDominance(const Instruction &I,
                              const DominatorTree &Dominators) {
  auto IsDominated = [&](const Use &U) {
    return Dominators.dominates(U.get(), U);
  };
  return all_of(I.operands(), IsDominated) && all_of(I.uses(), IsDominated);
}

void ValidityChecker::requireValid(Function &F,
                                   const DominatorTree &Dominators) {
  auto Entry = Edits.find(&F);
  if (Entry == Edits.end())
    return;
  bool IsSuspect =
      Entry->second.NeedsVerifier ||
      any_of(Entry->second.Instructions, [&](Value *V) {
        return V && !respectsDominance(*cast<Instruction>(V), Dominators);
      });
  std::string VerifierOutput;
  raw_string_ostream Out(VerifierOutput);
  if (IsSuspect && verifyFunction(F, &Out))
    require(false, "LLVM can answer this only of valid IR, and the edits so "
                   "far have left " +
                       spelled(F) + " invalid. Its verifier says:\n" +
                       StringRef(VerifierOutput).rtrim());
  Edits.erase(Entry);
}

} // namespace px
