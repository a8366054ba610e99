#include "observe/Remarks.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace px {
namespace {

std::string fileOf(const DiagnosticInfoOptimizationBase &Remark) {
  return Remark.isLocationAvailable() ? Remark.getAbsolutePath() : "";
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
    Out.add(RemarkRow{
        Steps.ended(), Kind, Out.intern(Remark->getFunction().getName()),
        Remark->getLocation().getLine(), Out.intern(Remark->getMsg()),
        Out.intern(fileOf(*Remark))});
    return true;
  }
};

} // namespace

void logRemarks(StepTracker &Steps, Log &Out) {
  Steps.BeforeStage.add([&](Module &M, MachineModuleInfo *) {
    M.getContext().setDiagnosticHandler(std::make_unique<Listener>(Steps, Out));
  });
}

} // namespace px
