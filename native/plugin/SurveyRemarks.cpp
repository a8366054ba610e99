#include "plugin/SurveyRemarks.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace px {
namespace {

StringRef kindOf(const DiagnosticInfoOptimizationBase &Remark) {
  if (Remark.isPassed())
    return "passed";
  if (Remark.isMissed() || Remark.getKind() == DK_OptimizationFailure)
    return "missed";
  return "analysis";
}

/// Finds a remark's location among those of its block. The location of a loop
/// is in the loop's metadata, or on the branch into it.
const DILocation *subjectOf(const DiagnosticInfoOptimizationBase &Remark) {
  auto *OnIR = dyn_cast<DiagnosticInfoIROptimization>(&Remark);
  const BasicBlock *Block = OnIR ? OnIR->getCodeRegion() : nullptr;
  if (!Block || !Remark.isLocationAvailable())
    return nullptr;
  auto Matches = [Place = Remark.getLocation()](const DILocation *Location) {
    return Location && Location->getLine() == Place.getLine() &&
           Location->getColumn() == Place.getColumn();
  };
  for (const Instruction &I : *Block)
    if (Matches(I.getDebugLoc()))
      return I.getDebugLoc();
  for (const BasicBlock *Before : predecessors(Block)) {
    const Instruction *Branch = Before->getTerminator();
    if (MDNode *Loop = Branch->getMetadata(LLVMContext::MD_loop))
      for (const MDOperand &Operand : Loop->operands())
        if (auto *Start = dyn_cast_or_null<DILocation>(Operand); Matches(Start))
          return Start;
    if (Matches(Branch->getDebugLoc()))
      return Branch->getDebugLoc();
  }
  return nullptr;
}

/// What a function's code has at one place of the source.
struct PlaceFacts {
  unsigned LoopDepth = 0;
  /// How often LLVM expects it to run for each call, and how often it did run
  /// if there is a profile.
  double Frequency = 0;
  std::optional<uint64_t> Hotness;
  bool HasLoad = false, HasLoadInLoop = false, HasCall = false;
};

/// The places of a function's instructions and loops.
class SourcePlaces {
public:
  explicit SourcePlaces(Function &F) {
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    BranchProbabilityInfo Probabilities(F, Loops, nullptr, &Dominators);
    BlockFrequencyInfo Frequencies(F, Probabilities, Loops);
    for (BasicBlock &Block : F) {
      PlaceFacts OfBlock;
      OfBlock.LoopDepth = Loops.getLoopDepth(&Block);
      OfBlock.Frequency =
          double(Frequencies.getBlockFreq(&Block).getFrequency()) /
          Frequencies.getEntryFreq().getFrequency();
      OfBlock.Hotness = Frequencies.getBlockProfileCount(&Block);
      if (Loops.isLoopHeader(&Block))
        add(Loops.getLoopFor(&Block)->getStartLoc(), OfBlock);
      for (Instruction &I : Block)
        addInstruction(I, OfBlock);
    }
  }

  /// Returns what is at a remark's place; or null if nothing is left there.
  const PlaceFacts *at(const SurveyedRemark &Remark) const {
    const void *Copy =
        Remark.Subject ? Remark.Subject->getInlinedAt() : anyCopy();
    auto Entry = Facts.find({Remark.Line, Remark.Column, Copy});
    return Entry == Facts.end() ? nullptr : &Entry->second;
  }

  /// Returns whether the load or the call that a remark is about is still
  /// there. That is true of a remark that is about neither.
  bool stillHas(const SurveyedRemark &Remark) const {
    const PlaceFacts *Place = at(Remark);
    if (auto Callee = Remark.Values.find("Callee");
        Callee != Remark.Values.end())
      return (Place && Place->HasCall) || MergedCalls.contains(Callee->second);
    if (!StringRef(Remark.Name).starts_with("Load"))
      return true;
    return Place &&
           (Remark.Pass == "licm" ? Place->HasLoadInLoop : Place->HasLoad);
  }

private:
  /// Stands for the call that a place was inlined at, when that is not known.
  const void *anyCopy() const { return this; }

  void addInstruction(Instruction &I, PlaceFacts Place) {
    const DILocation *Location = I.getDebugLoc();
    Place.HasLoad = isa<LoadInst>(I);
    Place.HasLoadInLoop = Place.HasLoad && Place.LoopDepth;
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      Place.HasCall = true;
      // When LLVM merges two calls, the result keeps only what their locations
      // have in common, and so has no column.
      if (!Location || !Location->getColumn())
        MergedCalls.insert(Call->getCalledOperand()->getName());
    }
    add(Location, Place);
  }

  void add(const DILocation *Location, const PlaceFacts &More) {
    if (!Location)
      return merge(Facts[{0, 0, anyCopy()}], More);
    unsigned Line = Location->getLine(), Column = Location->getColumn();
    merge(Facts[{Line, Column, anyCopy()}], More);
    merge(Facts[{Line, Column, Location->getInlinedAt()}], More);
  }

  static void merge(PlaceFacts &Place, const PlaceFacts &More) {
    Place.LoopDepth = std::max(Place.LoopDepth, More.LoopDepth);
    Place.Frequency = std::max(Place.Frequency, More.Frequency);
    Place.Hotness = std::max(Place.Hotness, More.Hotness);
    Place.HasLoad |= More.HasLoad;
    Place.HasLoadInLoop |= More.HasLoadInLoop;
    Place.HasCall |= More.HasCall;
  }

  /// By line, column, and the call that this copy of the code was inlined at.
  DenseMap<std::tuple<unsigned, unsigned, const void *>, PlaceFacts> Facts;
  StringSet<> MergedCalls;
};

/// Writes one remark. Code is null if its function is gone.
void writeRemark(json::OStream &Out, StringRef Function,
                 const SurveyedRemark &Remark, const SourcePlaces *Code) {
  const PlaceFacts *Place = Code && Remark.Line ? Code->at(Remark) : nullptr;
  Out.array([&] {
    for (StringRef Text :
         {Function, Remark.Kind, StringRef(Remark.Pass), StringRef(Remark.Name),
          StringRef(Remark.Message), StringRef(Remark.File)})
      Out.value(validUTF8(Text));
    for (unsigned Number : {Remark.Line, Remark.Column, Remark.Count})
      Out.value(Number);
    Out.object([&] {
      for (auto &[Key, Value] : Remark.Values)
        Out.attribute(validUTF8(Key), validUTF8(Value));
    });
    Out.value(Code && Code->stillHas(Remark));
    Out.value(Place ? json::Value(Place->LoopDepth) : nullptr);
    Out.value(Place ? Place->Hotness : std::nullopt);
    Out.value(Place ? Place->Frequency : 0.0);
    Out.array([&] {
      const DILocation *Call = Remark.Subject;
      while (Call && (Call = Call->getInlinedAt()))
        Out.value(
            {pathOf(Call->getFile()), Call->getLine(), Call->getColumn()});
    });
  });
}

} // namespace

struct SurveyRemarks::Handler : DiagnosticHandler {
  std::shared_ptr<SurveyRemarks *> Listener;
  std::unique_ptr<DiagnosticHandler> HostHandler;

  // These list every instruction or stack slot, and say nothing of a decision.
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return Pass != "size-info" && Pass != "asm-printer" &&
           Pass != "stack-frame-layout";
  }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return isAnalysisRemarkEnabled(Pass);
  }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return isAnalysisRemarkEnabled(Pass);
  }
  bool isAnyRemarkEnabled() const override { return true; }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info);
    if (Remark && *Listener && Remark->isEnabled())
      (*Listener)->add(*Remark);
    // Remarks end here. Others go on to the compiler, such as the warning that
    // a loop's pragma was not obeyed.
    if (Remark && Info.getSeverity() == DS_Remark)
      return true;
    return HostHandler && HostHandler->handleDiagnostics(Info);
  }
};

SurveyRemarks::SurveyRemarks(Module &M, SurveyTimes &Times)
    : M(M), Times(Times), Listener(std::make_shared<SurveyRemarks *>(this)) {
  auto Ours = std::make_unique<Handler>();
  Ours->Listener = Listener;
  Ours->HostHandler = M.getContext().getDiagnosticHandler();
  M.getContext().setDiagnosticHandler(std::move(Ours));
}

SurveyRemarks::~SurveyRemarks() { *Listener = nullptr; }

void SurveyRemarks::add(const DiagnosticInfoOptimizationBase &Remark) {
  Times.charge();
  StringRef Function = Remark.getFunction().getName();
  auto Entry = ByFunction.find(Function);
  if (Entry == ByFunction.end())
    Entry = ByFunction.try_emplace(Function.str()).first;
  auto &[Remarks, Indices] = Entry->second;

  const DiagnosticLocation &Place = Remark.getLocation();
  const DILocation *Subject = subjectOf(Remark);
  SmallString<128> Key;
  raw_svector_ostream KeyText(Key);
  KeyText << Remark.getPassName() << ' ' << Remark.getRemarkName() << ' '
          << Place.getLine() << ' ' << Place.getColumn() << ' '
          << (Subject ? Subject->getInlinedAt() : nullptr);
  if (Place.isValid())
    KeyText << Place.getRelativePath();
  for (const auto &Argument : Remark.getArgs())
    if (Argument.Key == "Callee")
      KeyText << ' ' << Argument.Val;
  // The vectoriser gives its reasons just before its verdict, so order matters.
  if (Remark.getPassName() == "loop-vectorize")
    KeyText << ' ' << Remarks.size();

  auto [Index, IsNew] = Indices.try_emplace(Key, Remarks.size());
  if (IsNew) {
    SurveyedRemark &Added = Remarks.emplace_back();
    Added.Kind = kindOf(Remark);
    Added.Pass = Remark.getPassName();
    Added.Name = Remark.getRemarkName();
    Added.File = Place.isValid() ? Place.getAbsolutePath() : "";
    Added.Line = Place.getLine();
    Added.Column = Place.getColumn();
    Added.Subject = Subject;
    for (const auto &Argument : Remark.getArgs()) {
      Added.Message += Argument.Val;
      if (Argument.Key != "String")
        Added.Values.emplace(Argument.Key, Argument.Val);
    }
  } else {
    ++Remarks[Index->second].Count;
  }
  Times.skip();
}

void SurveyRemarks::write(json::OStream &Out) const {
  Out.attributeArray("remarks", [&] {
    for (auto &[Name, OfFunction] : ByFunction) {
      Function *F = M.getFunction(Name);
      std::optional<SourcePlaces> Code;
      if (F && !F->isDeclarationForLinker())
        Code.emplace(*F);
      for (const SurveyedRemark &Remark : OfFunction.Remarks)
        writeRemark(Out, Name, Remark, Code ? &*Code : nullptr);
    }
  });
}

} // namespace px
