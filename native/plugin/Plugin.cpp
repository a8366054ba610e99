// The pass plugin that clang and rustc load. It links no LLVM, and uses theirs.
// PASSEXPLORER_JOB names a file of JSON, which
// passexplorer/engine/compiler_jobs.py writes.
#include "driver/Failures.h"
#include "driver/SavedModule.h"
#include "jobs/JobTable.h"
#include "plugin/HostedCompilation.h"
#include "record/Log.h"
#include "record/PrintedText.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace px {
namespace {

HostedCompilation *Run = nullptr;

/// Returns a file's contents, which last as long as the process.
StringRef readFile(const Twine &Path) {
  return cantFail(errorOrToExpected(MemoryBuffer::getFile(Path)))
      .release()
      ->getBuffer();
}

/// Converts a field of the request. A field of bytes is given as the path of a
/// file that holds them.
template <typename Type> Type decode(const json::Value &From) {
  if constexpr (std::is_same_v<Type, std::string_view>) {
    return readFile(decode<std::string>(From));
  } else if constexpr (std::is_same_v<Type, std::set<int64_t>>) {
    auto Listed = decode<std::vector<int64_t>>(From);
    return {Listed.begin(), Listed.end()};
  } else {
    Type Decoded{};
    json::Path::Root Root;
    if (!fromJSON(From, Decoded, Root))
      reportFatalInternalError(Root.getError());
    return Decoded;
  }
}

/// Logs the module as the front end made it, as text and saved, and exits.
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

/// Calls endOptimizer() when the builder is destroyed. rustc has no callback
/// before its back end, but it destroys its builder when
/// its last pass has run, and with it what the builder's callbacks hold.
void endOptimizerWithBuilder(PassBuilder &Builder) {
  std::shared_ptr<void> Held(nullptr, [](void *) { endOptimizer(); });
  Builder.registerPipelineStartEPCallback([Held](auto &&...) {});
}

/// Reads the job that Python asked for, and registers it with the compiler.
void attach(PassBuilder &Builder) {
  json::Value File =
      cantFail(json::parse(readFile(std::getenv("PASSEXPLORER_JOB"))));
  json::Object &Description = *File.getAsObject();
  StringRef JobName = *Description.getString("job");
  const json::Array &Arguments = *Description.getArray("arguments");
  // Loading a program has no request, and ends before any compilation.
  if (JobName == "capture")
    return capture(Builder, decode<int>(Arguments[0]));

  Request &R = *new Request;
  R.forEachField([&](const char *Name, auto &Field) {
    Field = decode<std::decay_t<decltype(Field)>>(
        *Description.getObject("request")->get(Name));
  });
  Run = new HostedCompilation(Builder, R);
  if (!is_contained(R.Host, "-cc1"))
    endOptimizerWithBuilder(Builder);
  remove_fatal_error_handler();
  exitIfRefused([&] { findJob(JobName).Start(*Run, Arguments); });
}

/// clang calls this in place of its own back end.
bool beforeBackend(Module &, TargetMachine &, CodeGenFileType,
                   raw_pwrite_stream &) {
  endOptimizer();
  return true;
}

} // namespace
} // namespace px

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "passexplorer", "", px::attach,
          px::beforeBackend};
}
