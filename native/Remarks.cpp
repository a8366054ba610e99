#include "Remarks.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace px {
namespace {

struct Listener : DiagnosticHandler {
  const Steps &Watch;
  Log &Out;

  Listener(const Steps &Watch, Log &Out) : Watch(Watch), Out(Out) {}

  // This one lists instruction counts, and says nothing of what a pass did.
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return Pass != "size-info";
  }
  bool isMissedOptRemarkEnabled(StringRef) const override { return true; }
  bool isPassedOptRemarkEnabled(StringRef) const override { return true; }
  bool isAnyRemarkEnabled() const override { return true; }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    auto *Remark = dyn_cast<DiagnosticInfoIROptimization>(&Info);
    if (!Remark)
      return false;
    StringRef Kind =
        Remark->isPassed() ? "passed"
        : Remark->isMissed() || Info.getKind() == DK_OptimizationFailure
            ? "missed"
            : "analysis";
    Out.writeRow(Frame::Remark, {Watch.ended(), Out.intern(Kind),
                                 Out.intern(Remark->getFunction().getName()),
                                 Remark->getLocation().getLine(),
                                 Out.intern(Remark->getMsg())});
    Out.flush();
    return true;
  }
};

} // namespace

void logRemarks(LLVMContext &Context, const Steps &Watch, Log &Out) {
  Context.setDiagnosticHandler(std::make_unique<Listener>(Watch, Out));
}

} // namespace px
