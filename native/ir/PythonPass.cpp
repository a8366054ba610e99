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

struct PythonPass {
  /// The name lasts as long as the process, and the text has its parameters.
  const char *Name;
  std::string Text;

  PreservedAnalyses run(Module &M, Function *Only, FunctionAnalysisManager &FAM,
                        ModuleAnalysisManager *MAM) const {
    RunningPass Pass(Name, M, Only, FAM, MAM, *Current->Numbers);
    PythonStack = Python.Stack;
    std::string Failure = Python.Run(Text, Only ? handleOf(Only) : -1);
    PythonStack = nullptr;
    if (!Failure.empty())
      failInPython(Failure);
    if (!Pass.HasEdited)
      return PreservedAnalyses::all();
    std::string Complaint;
    raw_string_ostream Out(Complaint);
    if (Only ? verifyFunction(*Only, &Out) : verifyModule(M, &Out))
      failInPython(printed([&](raw_ostream &Detail) {
        Detail << json::Value(json::Object{
            {"broken",
             json::isUTF8(Complaint) ? Complaint : json::fixUTF8(Complaint)}});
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

/// LLVM's own model takes a pass's name from its class.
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

template <typename Manager>
static void offer(PassBuilder &Builder, const char *Class, std::string Word) {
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
    // As passexplorer/pipeline/python_passes.py has it. No class of LLVM's ends
    // so.
    const char *Class = strdup((Word + " (Python)").c_str());
    (IsForModules ? offer<ModulePassManager>
                  : offer<FunctionPassManager>)(Builder, Class, Word);
  }
}

void preparePythonPasses(Compilation &Run, bool IsRecorded) {
  if (Run.R.PythonPasses.empty())
    return;
  Current = &Run;
  followCallGraphWalk(Run.Steps.Callbacks);
  Python.Load(Run.R.PythonCode);
  if (IsRecorded)
    return;
  std::FILE *Unread = openAnonymousFile();
  if (!Unread)
    throw BadPipeline("a temporary file cannot be made");
  auto *Recorder =
      new ChangeRecorder(Run.Steps, *new Log(fileno(Unread)), Run.R);
  Run.Numbers = &Recorder->identities();
}

void failInPython(const std::string &Detail) {
  fail(Cause::Python, "a Python pass failed", Detail);
}

} // namespace px
