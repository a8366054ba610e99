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

  Listener(const StepTracker &Steps, Log &Out) : Steps(Steps), Out(Out) {}

  // These list instruction counts, and say nothing of what a pass did.
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return Pass != "size-info" && Pass != "asm-printer";
  }
  bool isMissedOptRemarkEnabled(StringRef) const override { return true; }
  bool isPassedOptRemarkEnabled(StringRef) const override { return true; }
  bool isAnyRemarkEnabled() const override { return true; }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info);
    if (!Remark)
      return false;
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

void logRemarks(StepTracker &Steps, Log &Out, bool Hotness) {
  Steps.BeforeStage.add([&, Hotness](Module &M, MachineModuleInfo *) {
    M.getContext().setDiagnosticsHotnessRequested(Hotness);
    M.getContext().setDiagnosticHandler(std::make_unique<Listener>(Steps, Out));
  });
}

} // namespace px
