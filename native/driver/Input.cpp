#include "driver/Input.h"
#include "record/PrintedText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/IPO/WholeProgramDevirt.h"

using namespace llvm;

namespace px {

static std::unique_ptr<TargetMachine> machineFor(StringRef Triple) {
  // opt's level unless it is given -codegen-opt-level.
  auto Machine =
      codegen::createTargetMachineForTriple(Triple, CodeGenOptLevel::None);
  if (Machine)
    return std::move(*Machine);
  consumeError(Machine.takeError());
  return nullptr;
}

static void postponeDebugInfoUpgrade(bool Postpone) {
  *static_cast<cl::opt<bool> *>(
      cl::getRegisteredOptions()["disable-auto-upgrade-debug-info"]) = Postpone;
}

template <typename Entries>
static void requireAmong(Entries Known, StringRef Name,
                         const std::string &What) {
  std::vector<std::string> Choices;
  for (auto &Entry : Known)
    Choices.push_back(Entry.Key);
  if (!is_contained(Choices, Name))
    throw BadPipeline("'" + Name.str() + "' is not a " + What,
                      Cause::UnknownTargetName, Name.str(), Choices);
}

Input::Input(const Request &R) {
  Context.enableDebugTypeODRUniquing();
  // The upgrade aborts on invalid IR, so it waits until the verifier has run.
  postponeDebugInfoUpgrade(true);
  parse(R);
  verify(R);
  postponeDebugInfoUpgrade(false);
  UpgradeDebugInfo(*Module);
  applyTarget(R);
}

void Input::parse(const Request &R) {
  std::string Wanted = R.Triple.empty() ? "" : Triple::normalize(R.Triple);
  if (!Wanted.empty() && !machineFor(Wanted))
    throw BadPipeline("LLVM has no target for the triple '" + R.Triple + "'");

  auto Layout = [&](StringRef OwnTriple,
                    StringRef OwnLayout) -> std::optional<std::string> {
    if (Wanted.empty() && !OwnLayout.empty())
      return std::nullopt;
    auto Target = machineFor(Wanted.empty() ? OwnTriple : Wanted);
    if (!Target)
      return std::nullopt;
    std::string Text = Target->createDataLayout().getStringRepresentation();
    Retargeted = !OwnLayout.empty() && Text != OwnLayout;
    return Text;
  };
  SMDiagnostic Problem;
  Module = parseIR(MemoryBufferRef(R.IR, R.Name), Problem, Context,
                   ParserCallbacks(Layout));
  if (!Module)
    throw BadInput(Problem);
}

void Input::verify(const Request &R) {
  std::string Message = R.Name + ": the IR is not valid:\n";
  raw_string_ostream Out(Message);
  // As in opt, broken debug info is dropped by the upgrade, not refused.
  bool BrokenDebugInfo = false;
  if (verifyModule(*Module, &Out, &BrokenDebugInfo))
    throw BadInput(Message);
}

void Input::applyTarget(const Request &R) {
  Triple::ArchType OwnArch = Module->getTargetTriple().getArch();
  if (!R.Triple.empty())
    Module->setTargetTriple(Triple(Triple::normalize(R.Triple)));
  const Triple &Target = Module->getTargetTriple();

  Machine = machineFor(Target.str());
  std::string CPU = Machine ? codegen::getCPUStr() : "";
  std::string Features = Machine ? codegen::getFeaturesStr() : "";
  if (!Machine && !(R.CPU.empty() && R.Features.empty()))
    throw BadPipeline("a CPU or features need a target, and the program names "
                      "none that LLVM has: give the Target a triple too");
  if (!R.CPU.empty())
    requireAmong(Machine->getMCSubtargetInfo()->getAllProcessorDescriptions(),
                 R.CPU, "CPU of " + Target.str());
  // LLVM itself would only warn, and go on without the feature.
  for (StringRef Feature : split(R.Features, ','))
    if (!Feature.empty())
      requireAmong(Machine->getMCSubtargetInfo()->getAllProcessorFeatures(),
                   Feature.drop_front(), "feature of " + Target.str());

  // A function's own CPU beats -mcpu, and means nothing on another target.
  if (!R.CPU.empty() || (OwnArch && OwnArch != Target.getArch()))
    for (Function &F : *Module)
      for (StringRef Key : {"target-cpu", "tune-cpu", "target-features"}) {
        Retargeted |= F.hasFnAttribute(Key);
        F.removeFnAttr(Key);
      }
  codegen::setFunctionAttributes(CPU, Features, *Module);
  updateVCallVisibilityInModule(*Module, false, {}, false,
                                [](StringRef) { return true; });
}

std::string print(const llvm::Module &M) {
  return printed([&](raw_ostream &Out) { M.print(Out, nullptr); });
}

} // namespace px
