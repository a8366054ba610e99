// The pass plugin that clang, rustc and lld load. It links no LLVM, and uses
// theirs. Its work is either the job of JobFile.h, or a survey (see Survey.h).
#include "driver/Failures.h"
#include "driver/SavedModule.h"
#include "jobs/JobTable.h"
#include "plugin/Assumptions.h"
#include "plugin/HostedCompilation.h"
#include "plugin/JobFile.h"
#include "plugin/LinkCompilation.h"
#include "plugin/RustcCompilation.h"
#include "plugin/RustcUnits.h"
#include "plugin/Survey.h"
#include "record/Log.h"
#include "record/PrintedText.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace px {
namespace {

HostedCompilation *Run = nullptr;

/// Logs the module that the front end made, both as text and in the form of
/// SavedModule.h, and exits.
void capture(PassBuilder &Builder, int FD) {
  beforeFirstPass(Builder, [FD](Module &M) {
    // rustc has a module of its own for the allocator's entry points.
    if (StringRef(M.getModuleIdentifier()).ends_with("allocator"))
      return;
    Log Out(FD);
    Out.addDocument(Document::Module, print(M));
    Out.addDocument(Document::File, saveModule(M));
    Out.add(DoneRow{0});
    std::_Exit(0);
  });
}

void endOptimizer() {
  exitIfRefused([] { Run->endOptimizer(); });
}

/// Saves the job's state for the linker, which goes on with it once the
/// compiler has written its object.
void handOverToLinker() {
  const LinkFiles &Files = *JobFile::get().Link;
  std::error_code Problem;
  raw_fd_ostream(Files.State, Problem) << Run->leaveModule(Files.FirstStep);
}

/// Registers the job that Python asked for with the compiler or the linker.
void attach(PassBuilder &Builder) {
  undoLoadOfGdbScripts(Builder);
  if (isSurveying())
    return survey(Builder);
  if (!std::getenv("PASSEXPLORER_JOB"))
    return offerAssumptionEdits(Builder);
  const JobFile &Job = JobFile::get();
  // Loading a program has no request, and ends before any compilation.
  if (Job.Name == "capture")
    return capture(Builder, decode<int>(Job.Arguments[0]));
  if (Job.Name == "capture_units")
    return captureCodegenUnit(Builder, decode<int>(Job.Arguments[0]));
  if (RustcCompilation *InRustc = RustcCompilation::get())
    return InRustc->attach(Builder);
  if (Job.Link && !Job.Link->IsCompile)
    return LinkCompilation::attach(Builder);

  Run = new HostedCompilation(Builder, Job.R);
  if (Job.Link)
    afterLastPass(Builder, handOverToLinker);
  else if (!is_contained(Job.R.Host, "-cc1"))
    afterLastPass(Builder, endOptimizer);
  remove_fatal_error_handler();
  exitIfRefused([&] { findJob(Job.Name).Start(*Run, Job.Arguments); });
}

/// clang calls this in place of its own back end, unless it returns false.
bool beforeBackend(Module &, TargetMachine &, CodeGenFileType,
                   raw_pwrite_stream &) {
  if (isSurveying() || JobFile::get().Link)
    return false;
  endOptimizer();
  return true;
}

} // namespace
} // namespace px

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "passexplorer", "", px::attach,
          px::beforeBackend};
}
