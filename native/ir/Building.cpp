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

/// Returns the module's named struct types, for parsing Text. Without them the
/// parser would create a new struct for each name that it meets.
SlotMapping knownStructTypes(StringRef Text) {
  SlotMapping Slots;
  if (Text.contains('%'))
    for (StructType *Struct : runningPass().M.getIdentifiedStructTypes())
      Slots.NamedTypes[Struct->getName()] = Struct;
  return Slots;
}

Type *parseTypeOrThrow(const std::string &Text) {
  SMDiagnostic Diagnostic;
  SlotMapping Slots = knownStructTypes(Text);
  Type *Ty = parseType(Text, Diagnostic, runningPass().M, &Slots);
  if (!Ty)
    require(false,
            "'" + Text + "' is not a type: " + Diagnostic.getMessage() + ".");
  return Ty;
}

Type *parseSizedType(const std::string &Text) {
  Type *Ty = parseTypeOrThrow(Text);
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
  throw UsageError("ValueError", "There is no instruction " + Name + ".");
}

/// Checks the operands of an instruction, and creates it outside any block.
/// Name is the opcode; Detail and Numbers are as for build().
struct InstructionFactory {
  Function &F;
  std::string Name;
  Values Operands;
  std::string Detail;
  std::vector<unsigned> Numbers;
  LLVMContext &Context = F.getContext();

  /// Throws unless the first operand is an integer (or floating-point, if
  /// AreFloats) and the last operand has the same type.
  void requireNumericOperands(bool AreFloats, bool MayBePointers = false) {
    Type *Ty = Operands[0]->getType()->getScalarType();
    requireType(
        AreFloats ? Ty->isFloatingPointTy()
                  : Ty->isIntegerTy() || (MayBePointers && Ty->isPointerTy()),
        Name + " takes " + (AreFloats ? "floating-point numbers" : "integers") +
            ", but " + spelled(*Operands[0]) + " is " + typeOf(*Operands[0]) +
            ".");
    requireOfType(*Operands.back(), Operands[0]->getType(),
                  "The second operand of " + Name);
  }

  BasicBlock *blockOperand(size_t Index) {
    requireType(isa<BasicBlock>(Operands[Index]),
                "A branch's target must be a block, and " +
                    spelled(*Operands[Index]) + " is not one.");
    return cast<BasicBlock>(Operands[Index]);
  }

  /// Returns the alignment that was asked for, or else the ABI alignment of Ty.
  Align alignment(Type *Ty) {
    require(Numbers.empty() || isPowerOf2_32(Numbers[0]),
            "An alignment must be a power of two.");
    return Numbers.empty() ? F.getDataLayout().getABITypeAlign(Ty)
                           : Align(Numbers[0]);
  }

  Instruction *makeCompare(bool AreFloats) {
    requireNumericOperands(AreFloats, /*MayBePointers=*/true);
    for (auto Predicate :
         AreFloats ? CmpInst::FCmpPredicates() : CmpInst::ICmpPredicates())
      if (CmpInst::getPredicateName(Predicate) == Detail)
        return CmpInst::Create(AreFloats ? Instruction::FCmp
                                         : Instruction::ICmp,
                               Predicate, Operands[0], Operands[1]);
    throw UsageError("ValueError", Name + " has no predicate " + Detail + ".");
  }

  Instruction *makeCall() {
    auto *Callee = dyn_cast<Function>(Operands.back());
    requireType(Callee, "call takes a function: one of the module's, or one "
                        "from module.declare.");
    FunctionType *Ty = Callee->getFunctionType();
    size_t Given = Operands.size() - 1, Wanted = Ty->getNumParams();
    requireType(Given == Wanted || (Given > Wanted && Ty->isVarArg()),
                spelled(*Callee) + " is " + spelledType(Ty) +
                    ", and was given " + Twine(Given) + " arguments.");
    for (size_t Index = 0; Index < Given; ++Index) {
      if (Index < Wanted)
        requireOfType(*Operands[Index], Ty->getParamType(Index),
                      "Argument " + Twine(Index) + " of " + spelled(*Callee));
      require(!Callee->hasParamAttribute(Index, Attribute::ImmArg) ||
                  isa<ConstantInt, ConstantFP>(Operands[Index]),
              "Argument " + Twine(Index) + " of " + spelled(*Callee) +
                  " must be a number.");
    }
    CallInst *Call = CallInst::Create(Callee, ArrayRef(Operands).drop_back());
    Call->setCallingConv(Callee->getCallingConv());
    return Call;
  }

  Instruction *makeGEP() {
    requirePointer(*Operands[0]);
    Type *Ty = parseSizedType(Detail);
    ArrayRef<Value *> Indices = ArrayRef(Operands).drop_front();
    for (Value *Index : Indices)
      requireType(Index->getType()->isIntegerTy(),
                  "An index must be an integer, but " + spelled(*Index) +
                      " is " + typeOf(*Index) + ".");
    require(GetElementPtrInst::getIndexedType(Ty, Indices),
            "These indices do not select a member of " + Detail + ".");
    return GetElementPtrInst::Create(Ty, Operands[0], Indices);
  }

  Instruction *makeReturn() {
    if (!Operands.empty())
      requireOfType(*Operands[0], F.getReturnType(),
                    "The return value of " + spelled(F));
    requireType(!Operands.empty() || F.getReturnType()->isVoidTy(),
                spelled(F) + " must return a value.");
    return ReturnInst::Create(Context,
                              Operands.empty() ? nullptr : Operands[0]);
  }

  /// Returns the type of the aggregate's member that Numbers selects, or
  /// throws.
  Type *memberType() {
    Type *Ty =
        ExtractValueInst::getIndexedType(Operands[0]->getType(), Numbers);
    requireType(Ty && !Numbers.empty(),
                typeOf(*Operands[0]) + " has no such member.");
    return Ty;
  }

  Instruction *make(unsigned Opcode) {
    if (Instruction::isBinaryOp(Opcode)) {
      requireNumericOperands(Name[0] == 'f');
      return BinaryOperator::Create(Instruction::BinaryOps(Opcode), Operands[0],
                                    Operands[1]);
    }
    if (Instruction::isCast(Opcode)) {
      auto Cast = Instruction::CastOps(Opcode);
      requireType(parseTypeOrThrow(Detail)->isSized() &&
                      Operands[0]->getType()->isSized() &&
                      CastInst::castIsValid(Cast, Operands[0],
                                            parseTypeOrThrow(Detail)),
                  Name + " cannot turn " + typeOf(*Operands[0]) + " into " +
                      Detail + ".");
      return CastInst::Create(Cast, Operands[0], parseTypeOrThrow(Detail));
    }
    switch (Opcode) {
    case Instruction::FNeg:
      requireNumericOperands(/*AreFloats=*/true);
      return UnaryOperator::CreateFNeg(Operands[0]);
    case Instruction::Freeze:
      requireType(Operands[0]->getType()->isSized(),
                  spelled(*Operands[0]) + " cannot be frozen.");
      return new FreezeInst(Operands[0]);
    case Instruction::ICmp:
    case Instruction::FCmp:
      return makeCompare(Opcode == Instruction::FCmp);
    case Instruction::Select:
      if (const char *Why = SelectInst::areInvalidOperands(
              Operands[0], Operands[1], Operands[2]))
        requireType(false, Twine("In a select, ") + Why + ".");
      return SelectInst::Create(Operands[0], Operands[1], Operands[2]);
    case Instruction::Alloca:
      requireType(Operands.empty() || Operands[0]->getType()->isIntegerTy(),
                  "The size of an alloca must be an integer.");
      return new AllocaInst(parseSizedType(Detail),
                            F.getDataLayout().getAllocaAddrSpace(),
                            Operands.empty() ? nullptr : Operands[0],
                            alignment(parseSizedType(Detail)));
    case Instruction::Load: {
      requirePointer(*Operands[0]);
      Type *Ty = parseSizedType(Detail);
      Align Alignment = alignment(Ty);
      return new LoadInst(Ty, Operands[0], "", /*isVolatile=*/false, Alignment);
    }
    case Instruction::Store: {
      requirePointer(*Operands[1]);
      requireType(Operands[0]->getType()->isSized(),
                  spelled(*Operands[0]) + " cannot be stored.");
      Align Alignment = alignment(Operands[0]->getType());
      return new StoreInst(Operands[0], Operands[1], /*isVolatile=*/false,
                           Alignment);
    }
    case Instruction::GetElementPtr:
      return makeGEP();
    case Instruction::PHI:
      return PHINode::Create(parseSizedType(Detail), 2);
    case Instruction::Call:
      return makeCall();
    case Instruction::Br:
      if (Operands.size() == 1)
        return BranchInst::Create(blockOperand(0));
      requireOfType(*Operands[0], Type::getInt1Ty(Context), "A condition");
      return BranchInst::Create(blockOperand(1), blockOperand(2), Operands[0]);
    case Instruction::Switch:
      requireType(Operands[0]->getType()->isIntegerTy(),
                  "The condition of a switch must be an integer.");
      return SwitchInst::Create(Operands[0], blockOperand(1), 2);
    case Instruction::Ret:
      return makeReturn();
    case Instruction::Unreachable:
      return new UnreachableInst(Context);
    case Instruction::ExtractValue:
      // This throws if there is no such member.
      memberType();
      return ExtractValueInst::Create(Operands[0], Numbers);
    case Instruction::InsertValue:
      requireOfType(*Operands[1], memberType(), "The member");
      return InsertValueInst::Create(Operands[0], Operands[1], Numbers);
    case Instruction::ExtractElement:
      requireType(ExtractElementInst::isValidOperands(Operands[0], Operands[1]),
                  "extractelement takes a vector and an integer.");
      return ExtractElementInst::Create(Operands[0], Operands[1]);
    case Instruction::InsertElement:
      requireType(InsertElementInst::isValidOperands(Operands[0], Operands[1],
                                                     Operands[2]),
                  "insertelement takes a vector, an element of its type, and "
                  "an integer.");
      return InsertElementInst::Create(Operands[0], Operands[1], Operands[2]);
    }
    throw UsageError("ValueError", "A " + Name + " cannot be built.");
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
  bool IsTerminator = Instruction::isTerminator(Code);
  require(Next || !Block->getTerminator(),
          spelled(*Block) +
              " has its terminator already. Build before=block.terminator.");
  requirePhisFirst(Code, *Block, Next);
  for (Value *V : Operands)
    requireType(!isa<BasicBlock>(V) || IsTerminator,
                Opcode + " takes no block, and " + spelled(*V) + " is one.");
  if (IsTerminator)
    runningPass().willEdit(F, /*ChangesCFG=*/true);
  else
    runningPass().willEditInstructions(F);
  Instruction *I =
      InstructionFactory{F, Opcode, Operands, Detail, Numbers}.make(Code);
  I->insertInto(Block, Next ? Next->getIterator() : Block->end());
  if (!I->getType()->isVoidTy())
    I->setName(Name.empty() ? Opcode : Name);
  if (Next)
    I->setDebugLoc(Next->getDebugLoc());
  // The verifier requires a location on calls in a function with debug info.
  if (DISubprogram *Scope = F.getSubprogram(); Scope && !I->getDebugLoc())
    I->setDebugLoc(DILocation::get(F.getContext(), 0, 0, Scope));
  runningPass().noteEditOf(*I);
  return I;
}

Value *constant(std::string TypeText, std::string Text) {
  Type *Ty = parseSizedType(TypeText);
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
  SMDiagnostic Diagnostic;
  SlotMapping Slots = knownStructTypes(TypeText);
  Constant *Parsed = parseConstantValue(TypeText + " " + Text, Diagnostic,
                                        runningPass().M, &Slots);
  if (!Parsed)
    requireType(false, Text + " is not a valid " + TypeText + ": " +
                           Diagnostic.getMessage() + ".");
  return Parsed;
}

Strings signatureOf(Function &F) {
  Strings Types;
  for (Type *Ty : F.getFunctionType()->subtypes())
    Types.push_back(spelledType(Ty));
  return Types;
}

Value *declare(std::string Name, std::string Text) {
  auto *Ty = dyn_cast<FunctionType>(parseTypeOrThrow(Text));
  requireType(Ty, "A function's type must look like 'i32 (ptr, ...)', not '" +
                      Text + "'.");
  require(!Name.empty(), "A function needs a name.");
  RunningPass &Pass = runningPass();
  if (GlobalValue *Existing = Pass.M.getNamedValue(Name)) {
    requireType(isa<Function>(Existing) && Existing->getValueType() == Ty,
                spelled(*Existing) + " already exists, with the type " +
                    spelledType(Existing->getValueType()) + ".");
    return Existing;
  }
  if (Intrinsic::ID Id = Intrinsic::lookupIntrinsicID(Name)) {
    SmallVector<Type *> Overloaded;
    requireType(Intrinsic::getIntrinsicSignature(Id, Ty, Overloaded),
                "The intrinsic " + Name + " cannot have the type " + Text +
                    ".");
  }
  Pass.HasEdited = true;
  return Function::Create(Ty, Function::ExternalLinkage, Name, Pass.M);
}

Value *addGlobal(std::string Name, Value &Initial, bool IsConstant) {
  requireType(isa<Constant>(Initial),
              "A global's initial value must be a constant, and " +
                  spelled(Initial) + " is not one.");
  require(!Name.empty(), "A global needs a name.");
  runningPass().HasEdited = true;
  // A variable is external so that later passes keep it: the user added it in
  // order to look at it.
  auto Linkage =
      IsConstant ? GlobalValue::PrivateLinkage : GlobalValue::ExternalLinkage;
  return new GlobalVariable(runningPass().M, Initial.getType(), IsConstant,
                            Linkage, cast<Constant>(&Initial), Name);
}

} // namespace px
