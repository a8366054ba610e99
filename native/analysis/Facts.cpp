#include "analysis/Facts.h"
#include "driver/Failures.h"
#include "record/Identities.h"
#include "record/PositionalNames.h"
#include "record/PrintedText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/DemandedBits.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace px {
namespace {

/// A new set of analysis managers for one function, configured like the run's.
class FreshAnalyses {
public:
  FreshAnalyses(Compilation &Run, Function &F) : F(F), Builder(Run.machine()) {
    AAManager AA;
    exitIfRefused([&] {
      refuseIfUnparsed(Builder.parseAAPipeline(AA, Run.R.AAPipeline));
    });
    FAM.registerPass([&] { return std::move(AA); });
    FAM.registerPass([&] { return TargetLibraryAnalysis(Run.library()); });
    Builder.registerModuleAnalyses(MAM);
    Builder.registerFunctionAnalyses(FAM);
    Builder.registerLoopAnalyses(LAM);
    Builder.crossRegisterProxies(LAM, FAM, CGAM, MAM);
    forEachLocal(F, [&](Value &V) { Locals.push_back(&V); });
  }

  template <typename Analysis> typename Analysis::Result &get() {
    return FAM.getResult<Analysis>(F);
  }

  /// Returns the value at a position, or ends the job if there is none.
  Value &at(size_t Position) const {
    if (Position >= Locals.size())
      fail(Cause::NotReached, "the function has no such value there");
    return *Locals[Position];
  }

  Function &F;
  std::vector<Value *> Locals;

protected:
  PassBuilder Builder;
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
};

/// Returns 0, 1 or ? for each bit, the highest first.
std::string formatBits(const APInt &Zero, const APInt &One) {
  std::string Bits;
  for (unsigned Bit = One.getBitWidth(); Bit--;)
    Bits += One[Bit] ? '1' : Zero[Bit] ? '0' : '?';
  return Bits;
}

/// Returns the bits of V that are known where it is defined.
KnownBits computeBits(Value &V, Function &F, FunctionAnalysisManager &FAM) {
  auto *Context = dyn_cast<Instruction>(&V);
  KnownBits Known = computeKnownBits(&V, F.getDataLayout(),
                                     &FAM.getResult<AssumptionAnalysis>(F),
                                     Context ? Context : &F.front().front(),
                                     &FAM.getResult<DominatorTreeAnalysis>(F));
  // Bits can conflict only for poison, or in code that never runs.
  if (Known.hasConflict())
    Known.resetAll();
  return Known;
}

/// Prints a SCEV, or returns null if it could not be computed.
json::Value textOf(const SCEV *Expression) {
  if (isa<SCEVCouldNotCompute>(Expression))
    return nullptr;
  return printed([&](raw_ostream &Out) { Expression->print(Out); });
}

/// Writes one JSON object of facts for each value of a function.
class FactWriter : FreshAnalyses {
public:
  FactWriter(Compilation &Run, Function &F, json::OStream &Out)
      : FreshAnalyses(Run, F), Out(Out), Names(*F.getParent(), &F) {
    for (auto [Position, V] : enumerate(Locals))
      Positions[V] = Position;
  }

  /// Writes the facts of the value at position Only, or of all values if it is
  /// -1.
  void write(int64_t Only) {
    Value *Wanted = Only < 0 ? nullptr : &at(Only);
    if (!Wanted || get<ScalarEvolutionAnalysis>().isSCEVable(Wanted->getType()))
      computeEvolutions(Wanted);
    for (Value *V : Wanted ? ArrayRef(Wanted) : ArrayRef(Locals))
      Out.object([&] {
        if (auto *Block = dyn_cast<BasicBlock>(V))
          return writeBlock(*Block);
        writeBits(*V);
        writeStrings("attributes", attributesOf(*V));
        if (auto *I = dyn_cast<Instruction>(V))
          writeInstruction(*I);
      });
  }

private:
  /// What scalar evolution knows about one instruction.
  struct Evolution {
    json::Value Text = nullptr, AtExit = nullptr;
    std::optional<ConstantRange> Unsigned, Signed;
  };

  /// Fills in Evolutions for the instructions up to Last, or for all if that is
  /// null. Scalar evolution's answers depend on what it was asked before, so
  /// this asks the same questions in the same order as its printer.
  void computeEvolutions(const Value *Last) {
    ScalarEvolution &SE = get<ScalarEvolutionAnalysis>();
    for (Value *V : Locals) {
      auto *I = dyn_cast<Instruction>(V);
      if (I && SE.isSCEVable(I->getType()) && !isa<CmpInst>(I)) {
        const SCEV *Expression = SE.getSCEV(I);
        Evolution &Entry = Evolutions[I];
        Entry.Text = textOf(Expression);
        Entry.Unsigned = SE.getUnsignedRange(Expression);
        Entry.Signed = SE.getSignedRange(Expression);
        const Loop *L = get<LoopAnalysis>().getLoopFor(I->getParent());
        SE.getSCEVAtScope(Expression, L);
        const SCEV *Exit =
            L ? SE.getSCEVAtScope(Expression, L->getParentLoop()) : Expression;
        if (L && SE.isLoopInvariant(Exit, L))
          Entry.AtExit = textOf(Exit);
      }
      if (V == Last)
        return;
    }
  }

  void writeStrings(StringRef Key, const std::vector<std::string> &Words) {
    Out.attributeArray(Key, [&] {
      for (const std::string &Word : Words)
        Out.value(json::isUTF8(Word) ? Word : json::fixUTF8(Word));
    });
  }

  /// Writes whether V may be poison, its known bits, and its alignment or its
  /// ranges and demanded bits.
  void writeBits(Value &V) {
    Type *Ty = V.getType();
    if (Ty->isVoidTy() || Ty->isTokenTy())
      return;
    auto *Context = dyn_cast<Instruction>(&V);
    Context = Context ? Context : &F.front().front();
    auto *AC = &get<AssumptionAnalysis>();
    auto *DT = &get<DominatorTreeAnalysis>();
    Out.attribute("may_be_poison",
                  !isGuaranteedNotToBePoison(&V, AC, Context, DT));
    if (!Ty->isIntOrIntVectorTy() && !Ty->isPtrOrPtrVectorTy())
      return;
    KnownBits Known = computeBits(V, F, FAM);
    Out.attribute("known_bits", formatBits(Known.Zero, Known.One));
    if (Ty->isPtrOrPtrVectorTy())
      return Out.attribute(
          "alignment", uint64_t(1) << std::min(Known.countMinTrailingZeros(),
                                               Value::MaxAlignmentExponent));
    for (bool IsSigned : {false, true})
      writeRange(V, *Context, Known, IsSigned);
    APInt Demanded = demandedBitsOf(V);
    Out.attribute("demanded_bits", formatBits(~Demanded, Demanded));
  }

  /// Writes the intersection of the ranges that all the analyses give for V.
  void writeRange(Value &V, Instruction &Context, const KnownBits &Known,
                  bool IsSigned) {
    auto Kind = IsSigned ? ConstantRange::Signed : ConstantRange::Unsigned;
    ConstantRange Range = ConstantRange::fromKnownBits(Known, IsSigned);
    auto Narrow = [&](const ConstantRange &By) {
      Range = Range.intersectWith(By, Kind);
    };
    Narrow(computeConstantRange(&V, IsSigned, /*UseInstrInfo=*/true,
                                &get<AssumptionAnalysis>(), &Context,
                                &get<DominatorTreeAnalysis>()));
    Narrow(get<LazyValueAnalysis>().getConstantRange(&V, &Context,
                                                     /*UndefAllowed=*/false));
    if (auto Entry = Evolutions.find(&V); Entry != Evolutions.end())
      Narrow(*(IsSigned ? Entry->second.Signed : Entry->second.Unsigned));
    APInt Min = IsSigned ? Range.getSignedMin() : Range.getUnsignedMin();
    APInt Max = IsSigned ? Range.getSignedMax() : Range.getUnsignedMax();
    Out.attribute(IsSigned ? "signed_range" : "range",
                  Range.isEmptySet()
                      ? "empty"
                      : "[" + toString(Min, 10, IsSigned) + ", " +
                            toString(Max, 10, IsSigned) + "]");
  }

  /// Returns the bits of an instruction or argument that affect any live user.
  APInt demandedBitsOf(Value &V) {
    DemandedBits &Bits = get<DemandedBitsAnalysis>();
    APInt Demanded(V.getType()->getScalarSizeInBits(), 0);
    if (auto *I = dyn_cast<Instruction>(&V))
      return Bits.isInstructionDead(I) ? Demanded : Bits.getDemandedBits(I);
    for (Use &U : V.uses()) {
      auto *User = cast<Instruction>(U.getUser());
      if (Bits.isInstructionDead(User))
        continue;
      // DemandedBits would ask for the width of the user's type, which may be
      // void.
      if (!User->getType()->isIntOrIntVectorTy())
        return APInt::getAllOnes(Demanded.getBitWidth());
      Demanded |= Bits.getDemandedBits(&U);
    }
    return Demanded;
  }

  /// Writes an instruction's SCEV, effects and cost, and the access that
  /// clobbers what it reads.
  void writeInstruction(Instruction &I) {
    if (auto Entry = Evolutions.find(&I); Entry != Evolutions.end()) {
      Out.attribute("scev", Entry->second.Text);
      Out.attribute("exit_value", Entry->second.AtExit);
    }
    Out.attribute("effects", effectsOf(I));
    InstructionCost Cost = get<TargetIRAnalysis>().getInstructionCost(
        &I, TargetTransformInfo::TCK_RecipThroughput);
    if (Cost.isValid())
      Out.attribute("cost", Cost.getValue());
    if (!I.mayReadFromMemory())
      return;
    MemorySSA &Memory = get<MemorySSAAnalysis>().getMSSA();
    if (!Memory.getMemoryAccess(&I))
      return;
    MemoryAccess *Clobber = Memory.getWalker()->getClobberingMemoryAccess(&I);
    const Value *Where = Clobber->getBlock();
    if (auto *Write = dyn_cast<MemoryDef>(Clobber))
      Where = Write->getMemoryInst();
    Out.attribute("clobber", Where ? Positions.at(Where) : -1);
  }

  /// Writes a block's frequency and branch probabilities, and for a loop's
  /// header its trip counts.
  void writeBlock(BasicBlock &Block) {
    // The function has no object of its own, so its attributes go on the entry.
    if (Block.isEntryBlock())
      writeStrings("attributes", attributesOf(F));
    BlockFrequencyInfo &Frequencies = get<BlockFrequencyAnalysis>();
    Out.attribute("frequency",
                  double(Frequencies.getBlockFreq(&Block).getFrequency()) /
                      Frequencies.getEntryFreq().getFrequency());
    Out.attributeArray("probabilities", [&] {
      for (unsigned Index = 0; Index < succ_size(&Block); ++Index) {
        BranchProbability Share =
            get<BranchProbabilityAnalysis>().getEdgeProbability(&Block, Index);
        Out.value(double(Share.getNumerator()) / Share.getDenominator());
      }
    });
    const Loop *L = get<LoopAnalysis>().getLoopFor(&Block);
    if (!L || L->getHeader() != &Block)
      return;
    ScalarEvolution &SE = get<ScalarEvolutionAnalysis>();
    Out.attribute("backedge_taken_count", textOf(SE.getBackedgeTakenCount(L)));
    Out.attribute("max_backedge_taken_count",
                  textOf(SE.getConstantMaxBackedgeTakenCount(L)));
    if (unsigned Trips = SE.getSmallConstantTripCount(L))
      Out.attribute("trip_count", Trips);
    if (unsigned Trips = SE.getSmallConstantMaxTripCount(L))
      Out.attribute("max_trip_count", Trips);
  }

  json::OStream &Out;
  PositionalNames Names;
  DenseMap<const Value *, int64_t> Positions;
  DenseMap<const Value *, Evolution> Evolutions;
};

} // namespace

MemoryLocation locationOf(Value &V, const Function &F) {
  if (!V.getType()->isPointerTy())
    return MemoryLocation::get(cast<Instruction>(&V));
  std::optional<LocationSize> Size;
  if (V.hasUseList())
    for (User *U : V.users())
      if (getLoadStorePointerOperand(U) == &V &&
          cast<Instruction>(U)->getFunction() == &F) {
        LocationSize AccessSize =
            MemoryLocation::get(cast<Instruction>(U)).Size;
        Size = Size.value_or(AccessSize).unionWith(AccessSize);
      }
  return MemoryLocation(&V,
                        Size.value_or(LocationSize::beforeOrAfterPointer()));
}

std::string knownBitsOf(Value &V, Function &F, FunctionAnalysisManager &FAM) {
  KnownBits Known = computeBits(V, F, FAM);
  return formatBits(Known.Zero, Known.One);
}

std::vector<std::string> attributesOf(const Value &V) {
  AttributeSet Attributes;
  if (auto *F = dyn_cast<Function>(&V))
    Attributes = F->getAttributes().getFnAttrs();
  else if (auto *Call = dyn_cast<CallBase>(&V))
    Attributes = Call->getAttributes().getFnAttrs();
  else if (auto *A = dyn_cast<Argument>(&V))
    Attributes = A->getAttributes();
  std::vector<std::string> Words;
  for (Attribute Attr : Attributes)
    Words.push_back(Attr.getAsString());
  return Words;
}

unsigned ownEffectsOf(const Instruction &I) {
  constexpr unsigned ReadsMemory = 1, WritesMemory = 2, IsNeeded = 4;
  unsigned Effects = 0;
  if (I.mayReadFromMemory())
    Effects |= ReadsMemory;
  if (I.mayWriteToMemory())
    Effects |= WritesMemory;
  if (I.mayHaveSideEffects() || I.isTerminator() || I.isEHPad())
    Effects |= IsNeeded;
  return Effects;
}

unsigned effectsOf(const Instruction &I) {
  return ownEffectsOf(I) |
         (isSafeToSpeculativelyExecute(&I) ? CanBeSpeculated : 0);
}

std::string describeFacts(Compilation &Run, Function &F, int64_t Position) {
  return printed([&](raw_ostream &Text) {
    json::OStream Out(Text);
    Out.array([&] { FactWriter(Run, F, Out).write(Position); });
  });
}

std::string describeAliasing(Compilation &Run, Function &F, StringRef A,
                             StringRef B) {
  FreshAnalyses Results(Run, F);
  PositionalNames Names(*F.getParent(), &F);
  auto Locate = [&](StringRef Name) {
    size_t Position = 0;
    bool IsGlobal = Name.getAsInteger(10, Position);
    Value *V = IsGlobal ? F.getParent()->getNamedValue(Name.drop_front())
                        : &Results.at(Position);
    if (!V)
      fail(Cause::NotReached, "the module has no such global there");
    return locationOf(*V, F);
  };
  AliasResult::Kind Result =
      Results.get<AAManager>().alias(Locate(A), Locate(B));
  return printed(
      [&](raw_ostream &Out) { Out << '"' << AliasResult(Result) << '"'; });
}

} // namespace px
