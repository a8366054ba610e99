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

class Analyses {
public:
  Analyses(Compilation &Run, Function &F) : F(F), Builder(Run.machine()) {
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

/// The highest bit comes first.
std::string bitsOf(const APInt &Zero, const APInt &One) {
  std::string Bits;
  for (unsigned At = One.getBitWidth(); At--;)
    Bits += One[At] ? '1' : Zero[At] ? '0' : '?';
  return Bits;
}

KnownBits bitsKnownOf(Value &V, Function &F, FunctionAnalysisManager &FAM) {
  auto *At = dyn_cast<Instruction>(&V);
  KnownBits Known = computeKnownBits(
      &V, F.getDataLayout(), &FAM.getResult<AssumptionAnalysis>(F),
      At ? At : &F.front().front(), &FAM.getResult<DominatorTreeAnalysis>(F));
  // Only of poison, or in code that never runs.
  if (Known.hasConflict())
    Known.resetAll();
  return Known;
}

json::Value textOf(const SCEV *Expression) {
  if (isa<SCEVCouldNotCompute>(Expression))
    return nullptr;
  return printed([&](raw_ostream &Out) { Expression->print(Out); });
}

class FactWriter : Analyses {
public:
  FactWriter(Compilation &Run, Function &F, json::OStream &Out)
      : Analyses(Run, F), Out(Out), Names(*F.getParent(), &F) {
    for (auto [Position, V] : enumerate(Locals))
      Positions[V] = Position;
  }

  void write(int64_t Only) {
    Value *Wanted = Only < 0 ? nullptr : &at(Only);
    if (!Wanted || get<ScalarEvolutionAnalysis>().isSCEVable(Wanted->getType()))
      evolve(Wanted);
    for (Value *V : Wanted ? ArrayRef(Wanted) : ArrayRef(Locals))
      Out.object([&] {
        if (auto *Block = dyn_cast<BasicBlock>(V))
          return writeBlock(*Block);
        writeBits(*V);
        writeWords("attributes", attributesOf(*V));
        if (auto *I = dyn_cast<Instruction>(V))
          writeInstruction(*I);
      });
  }

private:
  struct Evolution {
    json::Value Text = nullptr, AtExit = nullptr;
    std::optional<ConstantRange> Unsigned, Signed;
  };

  /// What scalar evolution answers depends on what it has been asked. This
  /// asks as its printer does, up to Last.
  void evolve(const Value *Last) {
    ScalarEvolution &SE = get<ScalarEvolutionAnalysis>();
    for (Value *V : Locals) {
      auto *I = dyn_cast<Instruction>(V);
      if (I && SE.isSCEVable(I->getType()) && !isa<CmpInst>(I)) {
        const SCEV *Own = SE.getSCEV(I);
        Evolution &Found = Evolutions[I];
        Found.Text = textOf(Own);
        Found.Unsigned = SE.getUnsignedRange(Own);
        Found.Signed = SE.getSignedRange(Own);
        const Loop *L = get<LoopAnalysis>().getLoopFor(I->getParent());
        SE.getSCEVAtScope(Own, L);
        const SCEV *Exit = L ? SE.getSCEVAtScope(Own, L->getParentLoop()) : Own;
        if (L && SE.isLoopInvariant(Exit, L))
          Found.AtExit = textOf(Exit);
      }
      if (V == Last)
        return;
    }
  }

  void writeWords(StringRef Key, const std::vector<std::string> &Words) {
    Out.attributeArray(Key, [&] {
      for (const std::string &Word : Words)
        Out.value(json::isUTF8(Word) ? Word : json::fixUTF8(Word));
    });
  }

  void writeBits(Value &V) {
    Type *Ty = V.getType();
    if (Ty->isVoidTy() || Ty->isTokenTy())
      return;
    auto *At = dyn_cast<Instruction>(&V);
    At = At ? At : &F.front().front();
    auto *AC = &get<AssumptionAnalysis>();
    auto *DT = &get<DominatorTreeAnalysis>();
    Out.attribute("may_be_poison", !isGuaranteedNotToBePoison(&V, AC, At, DT));
    if (!Ty->isIntOrIntVectorTy() && !Ty->isPtrOrPtrVectorTy())
      return;
    KnownBits Known = bitsKnownOf(V, F, FAM);
    Out.attribute("known_bits", bitsOf(Known.Zero, Known.One));
    if (Ty->isPtrOrPtrVectorTy())
      return Out.attribute(
          "alignment", uint64_t(1) << std::min(Known.countMinTrailingZeros(),
                                               Value::MaxAlignmentExponent));
    for (bool IsSigned : {false, true})
      writeRange(V, *At, Known, IsSigned);
    APInt Demanded = demandedBitsOf(V);
    Out.attribute("demanded_bits", bitsOf(~Demanded, Demanded));
  }

  void writeRange(Value &V, Instruction &At, const KnownBits &Known,
                  bool IsSigned) {
    auto Kind = IsSigned ? ConstantRange::Signed : ConstantRange::Unsigned;
    ConstantRange Range = ConstantRange::fromKnownBits(Known, IsSigned);
    auto Narrow = [&](const ConstantRange &By) {
      Range = Range.intersectWith(By, Kind);
    };
    Narrow(computeConstantRange(&V, IsSigned, /*UseInstrInfo=*/true,
                                &get<AssumptionAnalysis>(), &At,
                                &get<DominatorTreeAnalysis>()));
    Narrow(get<LazyValueAnalysis>().getConstantRange(&V, &At,
                                                     /*UndefAllowed=*/false));
    if (auto Found = Evolutions.find(&V); Found != Evolutions.end())
      Narrow(*(IsSigned ? Found->second.Signed : Found->second.Unsigned));
    APInt Least = IsSigned ? Range.getSignedMin() : Range.getUnsignedMin();
    APInt Most = IsSigned ? Range.getSignedMax() : Range.getUnsignedMax();
    Out.attribute(IsSigned ? "signed_range" : "range",
                  Range.isEmptySet()
                      ? "empty"
                      : "[" + toString(Least, 10, IsSigned) + ", " +
                            toString(Most, 10, IsSigned) + "]");
  }

  APInt demandedBitsOf(Value &V) {
    DemandedBits &Bits = get<DemandedBitsAnalysis>();
    APInt Demanded(V.getType()->getScalarSizeInBits(), 0);
    if (auto *I = dyn_cast<Instruction>(&V))
      return Bits.isInstructionDead(I) ? Demanded : Bits.getDemandedBits(I);
    for (Use &U : V.uses()) {
      auto *User = cast<Instruction>(U.getUser());
      if (Bits.isInstructionDead(User))
        continue;
      // LLVM would ask how wide void is.
      if (!User->getType()->isIntOrIntVectorTy())
        return APInt::getAllOnes(Demanded.getBitWidth());
      Demanded |= Bits.getDemandedBits(&U);
    }
    return Demanded;
  }

  void writeInstruction(Instruction &I) {
    if (auto Found = Evolutions.find(&I); Found != Evolutions.end()) {
      Out.attribute("scev", Found->second.Text);
      Out.attribute("exit_value", Found->second.AtExit);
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

  void writeBlock(BasicBlock &Block) {
    // A function has no row of its own.
    if (Block.isEntryBlock())
      writeWords("attributes", attributesOf(F));
    BlockFrequencyInfo &Frequencies = get<BlockFrequencyAnalysis>();
    Out.attribute("frequency",
                  double(Frequencies.getBlockFreq(&Block).getFrequency()) /
                      Frequencies.getEntryFreq().getFrequency());
    Out.attributeArray("probabilities", [&] {
      for (unsigned At = 0; At < succ_size(&Block); ++At) {
        BranchProbability Share =
            get<BranchProbabilityAnalysis>().getEdgeProbability(&Block, At);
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
        LocationSize Own = MemoryLocation::get(cast<Instruction>(U)).Size;
        Size = Size.value_or(Own).unionWith(Own);
      }
  return MemoryLocation(&V,
                        Size.value_or(LocationSize::beforeOrAfterPointer()));
}

std::string knownBitsOf(Value &V, Function &F, FunctionAnalysisManager &FAM) {
  KnownBits Known = bitsKnownOf(V, F, FAM);
  return bitsOf(Known.Zero, Known.One);
}

std::vector<std::string> attributesOf(const Value &V) {
  AttributeSet Own;
  if (auto *F = dyn_cast<Function>(&V))
    Own = F->getAttributes().getFnAttrs();
  else if (auto *Call = dyn_cast<CallBase>(&V))
    Own = Call->getAttributes().getFnAttrs();
  else if (auto *A = dyn_cast<Argument>(&V))
    Own = A->getAttributes();
  std::vector<std::string> Words;
  for (Attribute Each : Own)
    Words.push_back(Each.getAsString());
  return Words;
}

unsigned ownEffectsOf(const Instruction &I) {
  return I.mayReadFromMemory() | I.mayWriteToMemory() << 1 |
         (I.mayHaveSideEffects() || I.isTerminator() || I.isEHPad()) << 2;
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
  Analyses Known(Run, F);
  PositionalNames Names(*F.getParent(), &F);
  auto Locate = [&](StringRef Name) {
    size_t Position = 0;
    bool IsGlobal = Name.getAsInteger(10, Position);
    Value *V = IsGlobal ? F.getParent()->getNamedValue(Name.drop_front())
                        : &Known.at(Position);
    if (!V)
      fail(Cause::NotReached, "the module has no such global there");
    return locationOf(*V, F);
  };
  AliasResult::Kind Result = Known.get<AAManager>().alias(Locate(A), Locate(B));
  return printed(
      [&](raw_ostream &Out) { Out << '"' << AliasResult(Result) << '"'; });
}

} // namespace px
