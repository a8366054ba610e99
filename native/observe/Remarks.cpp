#include "observe/Remarks.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace px {
namespace {

std::string fileOf(const DiagnosticLocation &Place) {
  return Place.isValid() ? Place.getAbsolutePath() : "";
}

struct Listener : DiagnosticHandler {
  const StepTracker &Steps;
  Log &Out;
  std::optional<RemarkFilter> Only;

  Listener(const StepTracker &Steps, Log &Out, std::optional<RemarkFilter> Only)
      : Steps(Steps), Out(Out), Only(std::move(Only)) {}

  // These list instruction counts, and say nothing of what a pass did.
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return !Only && Pass != "size-info" && Pass != "asm-printer";
  }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return !Only || is_contained(Only->Missed, Pass);
  }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return !Only || is_contained(Only->Passed, Pass);
  }
  bool isAnyRemarkEnabled() const override { return true; }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info);
    if (!Remark)
      return false;
    if (Only && !Remark->isEnabled())
      return true;
    RemarkKind Kind =
        Remark->isPassed() ? RemarkKind::Passed
        : Remark->isMissed() || Info.getKind() == DK_OptimizationFailure
            ? RemarkKind::Missed
            : RemarkKind::Analysis;
    for (const auto &Each : Remark->getArgs())
      Out.add(RemarkArgumentRow{uint32_t(Out.count<RemarkRow>()),
                                Out.intern(Each.Key), Out.intern(Each.Val),
                                Out.intern(fileOf(Each.Loc)),
                                Each.Loc.getLine(), Each.Loc.getColumn()});
    const DiagnosticLocation &Place = Remark->getLocation();
    Out.add(RemarkRow{
        Steps.ended(), Kind, Out.intern(Remark->getFunction().getName()),
        Place.getLine(), Out.intern(Remark->getMsg()),
        Out.intern(fileOf(Place)), Place.getColumn(),
        Out.intern(Remark->getRemarkName()), Remark->getHotness().has_value(),
        Remark->getHotness().value_or(0)});
    return true;
  }
};

} // namespace

void logRemarks(StepTracker &Steps, Log &Out, bool Hotness,
                std::optional<RemarkFilter> Only) {
  Steps.BeforeStage.add([&, Hotness, Only](Module &M, MachineModuleInfo *) {
    M.getContext().setDiagnosticsHotnessRequested(Hotness);
    M.getContext().setDiagnosticHandler(
        std::make_unique<Listener>(Steps, Out, Only));
  });
}

} // namespace px
