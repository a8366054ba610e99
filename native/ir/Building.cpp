#include "ir/Building.h"
#include "ir/Editing.h"
#include "ir/RunningPass.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/AsmParser/SlotMapping.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace px {
namespace {

/// Without this, the parser would make a new struct for each that is named.
SlotMapping structsFor(StringRef Text) {
  SlotMapping Known;
  if (Text.contains('%'))
    for (StructType *Each : running().M.getIdentifiedStructTypes())
      Known.NamedTypes[Each->getName()] = Each;
  return Known;
}

Type *parsedType(const std::string &Text) {
  SMDiagnostic Problem;
  SlotMapping Known = structsFor(Text);
  Type *Ty = parseType(Text, Problem, running().M, &Known);
  if (!Ty)
    require(false,
            "'" + Text + "' is not a type: " + Problem.getMessage() + ".");
  return Ty;
}

Type *sizedType(const std::string &Text) {
  Type *Ty = parsedType(Text);
  requireType(Ty->isSized(), Text + " has no size.");
  return Ty;
}

void requirePointer(Value &V) {
  requireType(V.getType()->isPointerTy(), "An address must be a ptr, but " +
                                              spelled(V) + " is " + typeOf(V) +
                                              ".");
}

unsigned opcodeNamed(StringRef Name) {
  for (unsigned Opcode = 1; Opcode < Instruction::OtherOpsEnd; ++Opcode)
    if (Name == Instruction::getOpcodeName(Opcode))
      return Opcode;
  throw Mistake("ValueError", "There is no instruction " + Name + ".");
}

/// Checks the operands, and makes an instruction that is in no block.
struct Maker {
  Function &F;
  std::string Name;
  Values Own;
  std::string Detail;
  std::vector<unsigned> Numbers;
  LLVMContext &Context = F.getContext();

  void requireNumbers(bool AreFloats, bool MayBePointers = false) {
    Type *Ty = Own[0]->getType()->getScalarType();
    requireType(
        AreFloats ? Ty->isFloatingPointTy()
                  : Ty->isIntegerTy() || (MayBePointers && Ty->isPointerTy()),
        Name + " takes " + (AreFloats ? "floating-point numbers" : "integers") +
            ", but " + spelled(*Own[0]) + " is " + typeOf(*Own[0]) + ".");
    requireOfType(*Own.back(), Own[0]->getType(),
                  "The second operand of " + Name);
  }

  BasicBlock *block(size_t At) {
    requireType(isa<BasicBlock>(Own[At]), "A branch goes to a block, and " +
                                              spelled(*Own[At]) + " is none.");
    return cast<BasicBlock>(Own[At]);
  }

  Align alignment(Type *Ty) {
    require(Numbers.empty() || isPowerOf2_32(Numbers[0]),
            "An alignment is a power of two.");
    return Numbers.empty() ? F.getDataLayout().getABITypeAlign(Ty)
                           : Align(Numbers[0]);
  }

  Instruction *compare(bool AreFloats) {
    requireNumbers(AreFloats, /*MayBePointers=*/true);
    for (auto Each :
         AreFloats ? CmpInst::FCmpPredicates() : CmpInst::ICmpPredicates())
      if (CmpInst::getPredicateName(Each) == Detail)
        return CmpInst::Create(AreFloats ? Instruction::FCmp
                                         : Instruction::ICmp,
                               Each, Own[0], Own[1]);
    throw Mistake("ValueError", Name + " has no predicate " + Detail + ".");
  }

  Instruction *call() {
    auto *Callee = dyn_cast<Function>(Own.back());
    requireType(Callee, "call takes a function: one of the module's, or one "
                        "from module.declare.");
    FunctionType *Ty = Callee->getFunctionType();
    size_t Given = Own.size() - 1, Wanted = Ty->getNumParams();
    requireType(Given == Wanted || (Given > Wanted && Ty->isVarArg()),
                spelled(*Callee) + " is " + spelledType(Ty) +
                    ", and was given " + Twine(Given) + " arguments.");
    for (size_t At = 0; At < Given; ++At) {
      if (At < Wanted)
        requireOfType(*Own[At], Ty->getParamType(At),
                      "Argument " + Twine(At) + " of " + spelled(*Callee));
      require(!Callee->hasParamAttribute(At, Attribute::ImmArg) ||
                  isa<ConstantInt, ConstantFP>(Own[At]),
              "Argument " + Twine(At) + " of " + spelled(*Callee) +
                  " must be a number.");
    }
    CallInst *Call = CallInst::Create(Callee, ArrayRef(Own).drop_back());
    Call->setCallingConv(Callee->getCallingConv());
    return Call;
  }

  Instruction *address() {
    requirePointer(*Own[0]);
    Type *Ty = sizedType(Detail);
    ArrayRef<Value *> Indices = ArrayRef(Own).drop_front();
    for (Value *Index : Indices)
      requireType(Index->getType()->isIntegerTy(),
                  "An index is an integer, but " + spelled(*Index) + " is " +
                      typeOf(*Index) + ".");
    require(GetElementPtrInst::getIndexedType(Ty, Indices),
            "These indices lead to nothing in " + Detail + ".");
    return GetElementPtrInst::Create(Ty, Own[0], Indices);
  }

  Instruction *ret() {
    if (!Own.empty())
      requireOfType(*Own[0], F.getReturnType(),
                    "What " + spelled(F) + " returns");
    requireType(!Own.empty() || F.getReturnType()->isVoidTy(),
                spelled(F) + " must return a value.");
    return ReturnInst::Create(Context, Own.empty() ? nullptr : Own[0]);
  }

  Type *member() {
    Type *Ty = ExtractValueInst::getIndexedType(Own[0]->getType(), Numbers);
    requireType(Ty && !Numbers.empty(),
                typeOf(*Own[0]) + " has no such member.");
    return Ty;
  }

  Instruction *make(unsigned Opcode) {
    if (Instruction::isBinaryOp(Opcode)) {
      requireNumbers(Name[0] == 'f');
      return BinaryOperator::Create(Instruction::BinaryOps(Opcode), Own[0],
                                    Own[1]);
    }
    if (Instruction::isCast(Opcode)) {
      auto Cast = Instruction::CastOps(Opcode);
      requireType(
          parsedType(Detail)->isSized() && Own[0]->getType()->isSized() &&
              CastInst::castIsValid(Cast, Own[0], parsedType(Detail)),
          Name + " cannot turn " + typeOf(*Own[0]) + " into " + Detail + ".");
      return CastInst::Create(Cast, Own[0], parsedType(Detail));
    }
    switch (Opcode) {
    case Instruction::FNeg:
      requireNumbers(/*AreFloats=*/true);
      return UnaryOperator::CreateFNeg(Own[0]);
    case Instruction::ICmp:
    case Instruction::FCmp:
      return compare(Opcode == Instruction::FCmp);
    case Instruction::Select:
      if (const char *Why =
              SelectInst::areInvalidOperands(Own[0], Own[1], Own[2]))
        requireType(false, Twine("In a select, ") + Why + ".");
      return SelectInst::Create(Own[0], Own[1], Own[2]);
    case Instruction::Alloca:
      requireType(Own.empty() || Own[0]->getType()->isIntegerTy(),
                  "A size is an integer.");
      return new AllocaInst(
          sizedType(Detail), F.getDataLayout().getAllocaAddrSpace(),
          Own.empty() ? nullptr : Own[0], alignment(sizedType(Detail)));
    case Instruction::Load: {
      requirePointer(*Own[0]);
      Type *Ty = sizedType(Detail);
      Align Aligned = alignment(Ty);
      return new LoadInst(Ty, Own[0], "", /*isVolatile=*/false, Aligned);
    }
    case Instruction::Store: {
      requirePointer(*Own[1]);
      requireType(Own[0]->getType()->isSized(),
                  spelled(*Own[0]) + " cannot be stored.");
      Align Aligned = alignment(Own[0]->getType());
      return new StoreInst(Own[0], Own[1], /*isVolatile=*/false, Aligned);
    }
    case Instruction::GetElementPtr:
      return address();
    case Instruction::PHI:
      return PHINode::Create(sizedType(Detail), 2);
    case Instruction::Call:
      return call();
    case Instruction::Br:
      if (Own.size() == 1)
        return BranchInst::Create(block(0));
      requireOfType(*Own[0], Type::getInt1Ty(Context), "A condition");
      return BranchInst::Create(block(1), block(2), Own[0]);
    case Instruction::Switch:
      requireType(Own[0]->getType()->isIntegerTy(),
                  "A switch is on an integer.");
      return SwitchInst::Create(Own[0], block(1), 2);
    case Instruction::Ret:
      return ret();
    case Instruction::Unreachable:
      return new UnreachableInst(Context);
    case Instruction::ExtractValue:
      member();
      return ExtractValueInst::Create(Own[0], Numbers);
    case Instruction::InsertValue:
      requireOfType(*Own[1], member(), "The member");
      return InsertValueInst::Create(Own[0], Own[1], Numbers);
    case Instruction::ExtractElement:
      requireType(ExtractElementInst::isValidOperands(Own[0], Own[1]),
                  "extractelement takes a vector and an integer.");
      return ExtractElementInst::Create(Own[0], Own[1]);
    case Instruction::InsertElement:
      requireType(InsertElementInst::isValidOperands(Own[0], Own[1], Own[2]),
                  "insertelement takes a vector, an element of its type, and "
                  "an integer.");
      return InsertElementInst::Create(Own[0], Own[1], Own[2]);
    }
    throw Mistake("ValueError", "A " + Name + " cannot be built.");
  }
};

} // namespace

Value *build(Value &Where, std::string Opcode, Values Operands,
             std::string Detail, std::vector<unsigned> Numbers,
             std::string Name) {
  Function &F = *ownerOf(Where);
  auto *Next = dyn_cast<Instruction>(&Where);
  BasicBlock *Block = Next ? Next->getParent() : cast<BasicBlock>(&Where);
  unsigned Code = opcodeNamed(Opcode);
  for (Value *V : Operands)
    requireUsable(*V, F);
  bool Ends = Instruction::isTerminator(Code);
  require(Next || !Block->getTerminator(),
          spelled(*Block) +
              " has its terminator already. Build before=block.terminator.");
  requirePhisFirst(Code, *Block, Next);
  for (Value *V : Operands)
    requireType(!isa<BasicBlock>(V) || Ends,
                Opcode + " takes no block, and " + spelled(*V) + " is one.");
  if (Ends)
    running().willEdit(F, /*ChangesCFG=*/true);
  else
    running().willEditInstructions(F);
  Instruction *I = Maker{F, Opcode, Operands, Detail, Numbers}.make(Code);
  I->insertInto(Block, Next ? Next->getIterator() : Block->end());
  if (!I->getType()->isVoidTy())
    I->setName(Name.empty() ? Opcode : Name);
  if (Next)
    I->setDebugLoc(Next->getDebugLoc());
  // The verifier wants one on a call.
  if (DISubprogram *Scope = F.getSubprogram(); Scope && !I->getDebugLoc())
    I->setDebugLoc(DILocation::get(F.getContext(), 0, 0, Scope));
  running().noteEditOf(*I);
  return I;
}

Value *constant(std::string TypeText, std::string Text) {
  Type *Ty = sizedType(TypeText);
  if (Text == "zeroinitializer")
    return Constant::getNullValue(Ty);
  if (Text == "poison" || Text == "undef")
    return Text == "undef" ? UndefValue::get(Ty) : PoisonValue::get(Ty);
  if (double Number;
      Ty->isFPOrFPVectorTy() && !StringRef(Text).getAsDouble(Number))
    return ConstantFP::get(Ty, Number);
  require(!StringRef(Text).contains('@') || StringRef(Text).starts_with("c\""),
          "A constant cannot name a global. Use the global itself.");
  if (Ty->isVectorTy() && Text[0] != '<')
    return ConstantVector::getSplat(
        cast<VectorType>(Ty)->getElementCount(),
        cast<Constant>(constant(spelledType(Ty->getScalarType()), Text)));
  SMDiagnostic Problem;
  SlotMapping Known = structsFor(TypeText);
  Constant *Own =
      parseConstantValue(TypeText + " " + Text, Problem, running().M, &Known);
  if (!Own)
    requireType(false, Text + " is no " + TypeText + ": " +
                           Problem.getMessage() + ".");
  return Own;
}

Words signatureOf(Function &F) {
  Words Types;
  for (Type *Each : F.getFunctionType()->subtypes())
    Types.push_back(spelledType(Each));
  return Types;
}

Value *declare(std::string Name, std::string Text) {
  auto *Ty = dyn_cast<FunctionType>(parsedType(Text));
  requireType(Ty, "A function's type is such as 'i32 (ptr, ...)', not '" +
                      Text + "'.");
  require(!Name.empty(), "A function needs a name.");
  RunningPass &Pass = running();
  if (GlobalValue *Known = Pass.M.getNamedValue(Name)) {
    requireType(isa<Function>(Known) && Known->getValueType() == Ty,
                spelled(*Known) + " is there already, as " +
                    spelledType(Known->getValueType()) + ".");
    return Known;
  }
  if (Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(Name)) {
    SmallVector<Type *> Overloaded;
    requireType(Intrinsic::getIntrinsicSignature(Id, Ty, Overloaded),
                Name + " cannot be " + Text + ".");
  }
  Pass.HasEdited = true;
  return Function::Create(Ty, Function::ExternalLinkage, Name, Pass.M);
}

Value *addGlobal(std::string Name, Value &Initial, bool IsConstant) {
  requireType(isa<Constant>(Initial), "A global starts as a constant, and " +
                                          spelled(Initial) + " is none.");
  require(!Name.empty(), "A global needs a name.");
  running().HasEdited = true;
  // It stays whatever later passes find, since it is there to be looked at.
  auto Linkage =
      IsConstant ? GlobalValue::PrivateLinkage : GlobalValue::ExternalLinkage;
  return new GlobalVariable(running().M, Initial.getType(), IsConstant, Linkage,
                            cast<Constant>(&Initial), Name);
}

} // namespace px
