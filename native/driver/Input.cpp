#include "driver/Input.h"
#include "driver/SavedMachine.h"
#include "driver/SavedModule.h"
#include "driver/ToolOptions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptionsCommandFlags.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/IPO/WholeProgramDevirt.h"

using namespace llvm;

namespace px {

/// Returns a new target machine, or null if LLVM has none for the triple.
static std::unique_ptr<TargetMachine> machineFor(StringRef Triple) {
  auto Machine = codegen::createTargetMachineForTriple(
      Triple, CodeGenOpt::getLevel(codegenLevelOption())
                  .value_or(CodeGenOptLevel::Aggressive));
  if (Machine)
    return std::move(*Machine);
  consumeError(Machine.takeError());
  return nullptr;
}

static void postponeDebugInfoUpgrade(bool Postpone) {
  *static_cast<cl::opt<bool> *>(
      cl::getRegisteredOptions()["disable-auto-upgrade-debug-info"]) = Postpone;
}

/// Throws BadPipeline unless Name is one of the known CPUs or features.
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

std::string tripleFor(const Request &R) {
  return R.Triple.empty() ? tripleOption() : Triple::normalize(R.Triple);
}

Input::Input(const Request &R) {
  applyContextOptions(Context);
  // The upgrade verifies current debug information, and aborts if the IR is not
  // valid, so it waits for our own verifier. It only strips older debug
  // information, and that must come first, since it can crash the verifier.
  postponeDebugInfoUpgrade(true);
  parse(R);
  postponeDebugInfoUpgrade(false);
  bool IsCurrent =
      getDebugMetadataVersionFromModule(*Module) == DEBUG_METADATA_VERSION;
  if (!IsCurrent)
    UpgradeDebugInfo(*Module);
  verify(R);
  if (IsCurrent)
    UpgradeDebugInfo(*Module);
  applyStripOptions(*Module);
  Machine = takeAttachedMachine(*Module);
  HasCompilersMachine = Machine != nullptr;
  if (HasCompilersMachine)
    Module->setDataLayout(Machine->createDataLayout());
  else
    applyTarget(R);
}

/// px.Target must name a back end. -mtriple may also say "unknown", or name an
/// architecture that has none, and opt then runs with no target.
static void requireKnownTriple(const Request &R) {
  Triple Wanted(tripleFor(R));
  bool IsKnown = R.Triple.empty()
                     ? Wanted.getArch() || Wanted.getArchName().empty() ||
                           Wanted.getArchName() == "unknown"
                     : machineFor(Wanted.str()) != nullptr;
  if (!IsKnown)
    throw BadPipeline("LLVM has no target for the triple '" + Wanted.str() +
                      "'");
}

void Input::parse(const Request &R) {
  requireKnownTriple(R);
  std::string Wanted = tripleFor(R);

  // With no pass before the back end, the module is read as llc reads it.
  bool IsForLlc = R.CodegenLevel >= 0 && R.Pipeline.empty();
  auto Layout = [&](StringRef ModuleTriple,
                    StringRef ModuleLayout) -> std::optional<std::string> {
    if (!dataLayoutOption().empty())
      return dataLayoutOption();
    if (R.Triple.empty() && !ModuleLayout.empty() && !IsForLlc)
      return std::nullopt;
    std::string Name = Wanted.empty() ? ModuleTriple.str() : Wanted;
    // opt goes by the triple alone, and llc by a machine, which -march changes.
    std::string Text;
    if (!IsForLlc)
      Text = Triple(Name).computeDataLayout(mc::getABIName());
    else if (auto Target = machineFor(
                 Name.empty() ? sys::getDefaultTargetTriple() : Name))
      Text = Target->createDataLayout().getStringRepresentation();
    if (Text.empty())
      return std::nullopt;
    Retargeted =
        !R.Triple.empty() && !ModuleLayout.empty() && Text != ModuleLayout;
    return Text;
  };
  SMDiagnostic Problem;
  Module = parseIR(MemoryBufferRef(R.IR, R.Name), Problem, Context,
                   ParserCallbacks(Layout));
  if (!Module)
    throw BadInput(Problem);
  restoreCounters(*Module);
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
  Triple::ArchType ModuleArch = Module->getTargetTriple().getArch();
  if (std::string Wanted = tripleFor(R); !Wanted.empty())
    Module->setTargetTriple(Triple(Wanted));
  const Triple &Target = Module->getTargetTriple();

  // opt takes no machine from -march alone.
  if (Target.getArch())
    Machine = machineFor(Target.str());
  if (Machine)
    Machine->setPGOOption(profileOptions());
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

  // Remove each function's own CPU, since it would override -mcpu, and it means
  // nothing on another target.
  if (!R.CPU.empty() ||
      (!R.Triple.empty() && ModuleArch && ModuleArch != Target.getArch()))
    for (Function &F : *Module)
      for (StringRef Key : {"target-cpu", "tune-cpu", "target-features"}) {
        Retargeted |= F.hasFnAttribute(Key);
        F.removeFnAttr(Key);
      }
  codegen::setFunctionAttributes(CPU, Features, *Module);
  updateVCallVisibilityInModule(*Module, false, {}, false,
                                [](StringRef) { return true; });
}

} // namespace px
