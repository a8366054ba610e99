#include "ir/PythonPass.h"
#include "driver/CapturedFiles.h"
#include "driver/Failures.h"
#include "inside/CallStacks.h"
#include "ir/CallGraphWalk.h"
#include "ir/RunningPass.h"
#include "observe/ChangeRecorder.h"
#include "record/PrintedText.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace px {

PythonCalls Python;
static Compilation *Current = nullptr;

/// A function pass or module pass that calls Python, and verifies the IR if the
/// pass edited it.
struct PythonPass {
  /// Name lives as long as the process. Text is the pass as the pipeline spells
  /// it, with its parameters.
  const char *Name;
  std::string Text;

  PreservedAnalyses run(Module &M, Function *OnlyFunction,
                        FunctionAnalysisManager &FAM,
                        ModuleAnalysisManager *MAM) const {
    RunningPass Pass(Name, M, OnlyFunction, FAM, MAM, *Current->Numbers);
    PythonStack = Python.Stack;
    std::string Failure =
        Python.Run(Text, OnlyFunction ? handleOf(OnlyFunction) : -1);
    PythonStack = nullptr;
    if (!Failure.empty())
      failInPython(Failure);
    if (!Pass.HasEdited)
      return PreservedAnalyses::all();
    std::string VerifierOutput;
    raw_string_ostream Out(VerifierOutput);
    if (OnlyFunction ? verifyFunction(*OnlyFunction, &Out)
                     : verifyModule(M, &Out))
      failInPython(printed([&](raw_ostream &Detail) {
        Detail << json::Value(
            json::Object{{"broken", json::isUTF8(VerifierOutput)
                                        ? VerifierOutput
                                        : json::fixUTF8(VerifierOutput)}});
      }));
    return PreservedAnalyses::none();
  }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) const {
    return run(*F.getParent(), &F, FAM, nullptr);
  }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) const {
    auto &Proxy = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M);
    return run(M, nullptr, Proxy.getManager(), &MAM);
  }
};

} // namespace px

/// Lets each PythonPass have its own name. LLVM's PassModel takes the name from
/// the class.
template <typename Unit, typename Manager>
struct llvm::detail::PassModel<Unit, px::PythonPass, Manager>
    : PassConcept<Unit, Manager> {
  px::PythonPass Pass;

  explicit PassModel(px::PythonPass Pass) : Pass(std::move(Pass)) {}
  PreservedAnalyses run(Unit &IR, Manager &Analyses) override {
    return Pass.run(IR, Analyses);
  }
  void printPipeline(raw_ostream &Out,
                     function_ref<StringRef(StringRef)>) override {
    Out << Pass.Text;
  }
  StringRef name() const override { return Pass.Name; }
  bool isRequired() const override { return false; }
};

namespace px {

/// Has Builder add a PythonPass to a Manager wherever a pipeline says Word.
template <typename Manager>
static void registerPassName(PassBuilder &Builder, const char *Class,
                             std::string Word) {
  Builder.registerPipelineParsingCallback(
      [=](StringRef Text, Manager &Passes,
          ArrayRef<PassBuilder::PipelineElement> Inner) {
        if (Text.split('<').first != Word || !Inner.empty())
          return false;
        Passes.addPass(PythonPass{Class, Text.str()});
        return true;
      });
}

void registerPythonPasses(PassBuilder &Builder, const Request &R) {
  for (auto &[Word, IsForModules] : R.PythonPasses) {
    // This suffix must match passexplorer/pipeline/python_passes.py. No class
    // of LLVM's ends with it.
    const char *Class = strdup((Word + " (Python)").c_str());
    if (IsForModules)
      registerPassName<ModulePassManager>(Builder, Class, Word);
    else
      registerPassName<FunctionPassManager>(Builder, Class, Word);
  }
}

void preparePythonPasses(Compilation &Run, bool IsRecorded) {
  if (Run.R.PythonPasses.empty())
    return;
  Current = &Run;
  Run.Steps.withCallbacks(followCallGraphWalk);
  Python.Load(Run.R.PythonCode);
  if (IsRecorded)
    return;
  std::FILE *UnreadLog = openAnonymousFile();
  if (!UnreadLog)
    throw BadPipeline("a temporary file cannot be made");
  auto *Recorder =
      new ChangeRecorder(Run.Steps, *new Log(fileno(UnreadLog)), Run.R);
  Run.Numbers = &Recorder->identities();
}

void failInPython(const std::string &Detail) {
  fail(Cause::Python, "a Python pass failed", Detail);
}

} // namespace px
