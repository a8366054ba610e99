#include "plugin/Assumptions.h"
#include "plugin/HostedCompilation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace px {
namespace {

/// How many layers of the standard library may lie between a line and its
/// access.
constexpr unsigned MaxInlineDepth = 6;

struct SourceLine {
  unsigned Number = 0;
  std::string File;

  /// Returns whether this is the line with that number in the file Other.
  bool matches(unsigned Line, const DIFile *Other) const {
    if (Line != Number || !Other)
      return false;
    SmallString<128> Path(Other->getFilename());
    sys::path::make_absolute(Other->getDirectory(), Path);
    return sys::fs::equivalent(Path, File);
  }
  /// Returns whether I is of this line, or was inlined into it.
  bool contains(const Instruction &I) const {
    for (DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
      if (matches(At->getLine(), At->getFile()))
        return true;
    return false;
  }
  std::vector<Instruction *> instructionsIn(Function &F) const {
    std::vector<Instruction *> Listed;
    for (Instruction &I : instructions(F))
      if (contains(I))
        Listed.push_back(&I);
    return Listed;
  }
};

/// Returns whether F is one of the standard library's, such as get_unchecked.
bool isOfStandardLibrary(const Function *F) {
  const DISubprogram *Source = F ? F->getSubprogram() : nullptr;
  return Source && !F->isDeclaration() &&
         Source->getFilename().contains("/library/");
}

/// Gives a line its own copy of the standard library's code that it calls.
void inlineLibraryCalls(Function &F, const SourceLine &Line) {
  for (unsigned Depth = 0; Depth < MaxInlineDepth; ++Depth) {
    SmallVector<WeakVH> Calls;
    for (Instruction *I : Line.instructionsIn(F))
      if (auto *Call = dyn_cast<CallBase>(I))
        if (isOfStandardLibrary(Call->getCalledFunction()))
          Calls.push_back(Call);
    for (Value *Call : Calls)
      if (InlineFunctionInfo Info; Call)
        InlineFunction(*cast<CallBase>(Call), Info);
  }
}

/// Replaces an operand by a copy of which the optimiser knows nothing.
void hideFromOptimizer(Use &Operand) {
  Type *Kind = Operand->getType();
  if (!Kind->isPointerTy() && !Kind->isIntegerTy(64) && !Kind->isIntegerTy(32))
    return;
  auto *Copy = InlineAsm::get(FunctionType::get(Kind, Kind, false), "", "=r,0",
                              /*hasSideEffects=*/false);
  IRBuilder<> Builder(cast<Instruction>(Operand.getUser()));
  Operand = Builder.CreateCall(Copy, Operand.get());
}

/// Removes the undefined behaviour from one instruction, so that it does just
/// what the processor would.
void assumeNothing(Instruction &I) {
  if (isa<AssumeInst>(I)) {
    I.eraseFromParent();
    return;
  }
  I.dropPoisonGeneratingAnnotations();
  if (!isa<CallBase>(I))
    I.dropUBImplyingAttrsAndMetadata();
  if (auto *Load = dyn_cast<LoadInst>(&I); Load && !Load->isAtomic()) {
    Load->setAlignment(Align(1));
  } else if (auto *Store = dyn_cast<StoreInst>(&I);
             Store && !Store->isAtomic()) {
    Store->setAlignment(Align(1));
  } else if (auto *Address = dyn_cast<GetElementPtrInst>(&I)) {
    hideFromOptimizer(
        Address->getOperandUse(Address->getPointerOperandIndex()));
  } else if (I.isShift()) {
    unsigned Width = I.getType()->getScalarSizeInBits();
    I.setOperand(1, IRBuilder<>(&I).CreateAnd(I.getOperand(1), Width - 1));
  }
}

void assumeNothingOn(Module &M, const SourceLine &Line) {
  for (Function &F : M) {
    inlineLibraryCalls(F, Line);
    for (Instruction *I : Line.instructionsIn(F))
      assumeNothing(*I);
  }
}

void letParametersAlias(Module &M, const SourceLine &Line) {
  for (Function &F : M) {
    const DISubprogram *Source = F.getSubprogram();
    if (!Source || !Line.matches(Source->getLine(), Source->getFile()))
      continue;
    for (unsigned Index = 0; Index < F.arg_size(); ++Index) {
      F.removeParamAttr(Index, Attribute::NoAlias);
      for (User *Caller : F.users())
        if (auto *Call = dyn_cast<CallBase>(Caller))
          if (Call->getCalledFunction() == &F)
            Call->removeParamAttr(Index, Attribute::NoAlias);
    }
  }
}

void keepAlive(Module &M, const SourceLine &Line) {
  for (Function &F : M) {
    SmallPtrSet<Value *, 4> Slots;
    for (Instruction *I : Line.instructionsIn(F))
      if (auto *Marker = dyn_cast<LifetimeIntrinsic>(I))
        Slots.insert(Marker->getArgOperand(0));
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (isa<LifetimeIntrinsic>(I) && Slots.contains(I.getOperand(0)))
        I.eraseFromParent();
  }
}

using AssumptionEdit = void (*)(Module &, const SourceLine &);

} // namespace

void offerAssumptionEdits(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [&Builder](StringRef Text, ModulePassManager &, auto) {
        auto [Name, Parameters] = Text.drop_back().split('<');
        auto [Number, File] = Parameters.split(';');
        AssumptionEdit Apply = StringSwitch<AssumptionEdit>(Name)
                                   .Case("assume-nothing", assumeNothingOn)
                                   .Case("keep-alive", keepAlive)
                                   .Case("may-alias", letParametersAlias)
                                   .Default(nullptr);
        SourceLine Line;
        if (!Apply || !to_integer(Number, Line.Number) ||
            !tryGetFromHex(File, Line.File))
          return false;
        beforeFirstPass(Builder, [=](Module &M) { Apply(M, Line); });
        return true;
      });
}

} // namespace px
