#include "plugin/HostedCompilation.h"
#include "driver/CapturedFiles.h"
#include "driver/CrashStack.h"
#include "driver/Failures.h"
#include "driver/PrivateMembers.h"
#include "driver/SavedModule.h"
#include "driver/Tuning.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/Passes/PassBuilder.h"

#include <csignal>

using namespace llvm;

namespace px {

void beforeFirstPass(PassBuilder &Builder,
                     std::function<void(Module &)> Callback) {
  auto Pending = std::make_shared<decltype(Callback)>(std::move(Callback));
  auto Once = [Pending](StringRef, Any IR) {
    if (*Pending)
      std::exchange(*Pending, nullptr)(
          *const_cast<Module *>(any_cast<const Module *>(IR)));
    return true;
  };
  // LLVM asks the first of these only about a pass that may be skipped.
  PassInstrumentationCallbacks &Callbacks =
      *Builder.getPassInstrumentationCallbacks();
  Callbacks.registerShouldRunOptionalPassCallback(Once);
  addFirstBeforePassCallback(
      Callbacks, [Once](StringRef Class, Any IR) { Once(Class, IR); });
}

void afterLastPass(PassBuilder &Builder, void (*Callback)()) {
  std::shared_ptr<void> Held(nullptr, [Callback](void *) { Callback(); });
  Builder.registerPipelineStartEPCallback([Held](auto &&...) {});
}

HostedCompilation::HostedCompilation(PassBuilder &Builder, const Request &R)
    : Compilation(*Builder.getPassInstrumentationCallbacks(), R),
      Machine(machineOf(Builder)) {
  applyTuning(Builder, R);
  beforeFirstPass(Builder,
                  [this](Module &M) { exitIfRefused([&] { begin(M); }); });
}

void takeOverFromHost(Module &M) {
  // The compiler's own handlers would report a crash as an exit code, and look
  // for a diagnostic's place in the empty source.
  writeStackOnCrash();
  std::signal(SIGXFSZ, SIG_DFL);
  M.getContext().setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
  // The recorder lends names to values as it prints them.
  M.getContext().setDiscardValueNames(false);
  exitWhenOutOfMemory();
  takeWrittenFiles();
}

void HostedCompilation::begin(Module &M) {
  takeOverFromHost(M);
  restoreModule(M, MemoryBufferRef(R.IR, R.Name));
  beginOptimizer(M, {/*HasTarget=*/Machine != nullptr, /*Retargeted=*/false});
}

CodeGenerator &HostedCompilation::backendFor(StringRef) {
  if (!Machine)
    throw BadPipeline("code generation needs a target, and the compiler has "
                      "none for '" +
                      module().getTargetTriple().str() + "'");
  if (auto Level = CodeGenOpt::getLevel(R.CodegenLevel))
    Machine->setOptLevel(*Level);
  return Generator.emplace(module(), *Machine);
}

} // namespace px
