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

RemarkKind kindOf(const DiagnosticInfoOptimizationBase &Remark) {
  if (Remark.isPassed())
    return RemarkKind::Passed;
  if (Remark.isMissed() || Remark.getKind() == DK_OptimizationFailure)
    return RemarkKind::Missed;
  return RemarkKind::Analysis;
}

/// Enables remarks, and logs those about functions that are followed.
struct RemarkLogger : DiagnosticHandler {
  const StepTracker &Steps;
  Log &Out;
  std::optional<RemarkFilter> Filter;

  RemarkLogger(const StepTracker &Steps, Log &Out,
               std::optional<RemarkFilter> Filter)
      : Steps(Steps), Out(Out), Filter(std::move(Filter)) {}

  // These list instruction counts, and say nothing of what a pass did.
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return !Filter && Pass != "size-info" && Pass != "asm-printer";
  }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return !Filter || is_contained(Filter->Missed, Pass);
  }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return !Filter || is_contained(Filter->Passed, Pass);
  }
  bool isAnyRemarkEnabled() const override { return true; }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info);
    if (!Remark)
      return false;
    if (Filter && !Remark->isEnabled())
      return true;
    if (Steps.isPaused() || !Steps.Followed.includes(Remark->getFunction()))
      return true;
    for (const auto &Argument : Remark->getArgs())
      Out.add(RemarkArgumentRow{
          uint32_t(Out.count<RemarkRow>()), Out.intern(Argument.Key),
          Out.intern(Argument.Val), Out.intern(fileOf(Argument.Loc)),
          Argument.Loc.getLine(), Argument.Loc.getColumn()});
    const DiagnosticLocation &Place = Remark->getLocation();
    Out.add(RemarkRow{
        Steps.ended(), kindOf(*Remark),
        Out.intern(Remark->getFunction().getName()), Place.getLine(),
        Out.intern(Remark->getMsg()), Out.intern(fileOf(Place)),
        Place.getColumn(), Out.intern(Remark->getRemarkName()),
        Remark->getHotness().has_value(), Remark->getHotness().value_or(0)});
    return true;
  }
};

} // namespace

void logRemarks(StepTracker &Steps, Log &Out, bool Hotness,
                std::optional<RemarkFilter> Filter) {
  Steps.BeforeStage.add([&, Hotness, Filter](Module &M, MachineModuleInfo *) {
    M.getContext().setDiagnosticsHotnessRequested(Hotness);
    M.getContext().setDiagnosticHandler(
        std::make_unique<RemarkLogger>(Steps, Out, Filter));
  });
}

} // namespace px
