#include "driver/SavedMachine.h"
#include "record/PrintedText.h"

#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace px {

static constexpr StringLiteral MetadataName = "passexplorer.machine";

// The fields of TargetOptions that choose the back end's passes, or that a pass
// on IR may read. The others only shape the output file.
// clang-format off
#define PX_TARGET_OPTIONS(X)                                                   \
  X(NoInfsFPMath) X(NoNaNsFPMath) X(NoTrappingFPMath) X(NoSignedZerosFPMath)   \
  X(EnableAIXExtendedAltivecABI) X(HonorSignDependentRoundingFPMathOption)     \
  X(NoZerosInBSS) X(GuaranteedTailCallOpt) X(EnableFastISel)                   \
  X(EnableGlobalISel) X(GlobalISelAbort) X(UseInitArray) X(FunctionSections)   \
  X(DataSections) X(TrapUnreachable) X(NoTrapAfterNoreturn) X(TLSSize)         \
  X(EmulatedTLS) X(EnableTLSDESC) X(EnableIPRA) X(EnableMachineOutliner)       \
  X(EnableMachineFunctionSplitter) X(EnableStaticDataPartitioning)             \
  X(BBAddrMap) X(BBSections) X(EmitCallSiteInfo) X(Hotpatch)                   \
  X(PPCGenScalarMASSEntries) X(JMCInstrument) X(VerifyArgABICompliance)        \
  X(FloatABIType) X(AllowFPOpFusion) X(ThreadModel) X(EABIVersion)             \
  X(DebuggerTuning) X(VecLib) X(ExceptionModel)
// clang-format on

void attachMachine(Module &M, const TargetMachine &Machine) {
  json::Object Settings{{"triple", Machine.getTargetTriple().str()},
                        {"cpu", Machine.getTargetCPU()},
                        {"features", Machine.getTargetFeatureString()},
                        {"abi", Machine.Options.MCOptions.ABIName},
                        {"relocation", int(Machine.getRelocationModel())},
                        {"code model", int(Machine.getCodeModel())},
                        {"level", int(Machine.getOptLevel())}};
#define PX_WRITE(Field) Settings[#Field] = int(Machine.Options.Field);
  PX_TARGET_OPTIONS(PX_WRITE)
  LLVMContext &Context = M.getContext();
  // A function that a pass creates, such as a sanitizer's constructor, gets
  // these defaults.
  Settings["default cpu"] = Context.getDefaultTargetCPU();
  Settings["default features"] = Context.getDefaultTargetFeatures();
  std::string Text = printed(
      [&](raw_ostream &Out) { Out << json::Value(std::move(Settings)); });
  M.getOrInsertNamedMetadata(MetadataName)
      ->addOperand(MDNode::get(Context, MDString::get(Context, Text)));
}

std::unique_ptr<TargetMachine> takeAttachedMachine(Module &M) {
  NamedMDNode *Attached = M.getNamedMetadata(MetadataName);
  if (!Attached)
    return nullptr;
  json::Value Parsed = cantFail(json::parse(
      cast<MDString>(Attached->getOperand(0)->getOperand(0))->getString()));
  Attached->eraseFromParent();
  const json::Object &Settings = *Parsed.getAsObject();
  auto Text = [&](StringRef Key) { return *Settings.getString(Key); };
  auto Number = [&](StringRef Key) { return *Settings.getInteger(Key); };

  M.getContext().setDefaultTargetCPU(Text("default cpu"));
  M.getContext().setDefaultTargetFeatures(Text("default features"));
  TargetOptions Options;
  Options.MCOptions.ABIName = Text("abi");
#define PX_READ(Field) Options.Field = decltype(Options.Field)(Number(#Field));
  PX_TARGET_OPTIONS(PX_READ)
  Triple Name(Text("triple"));
  std::string Ignored;
  const Target *BackEnd = TargetRegistry::lookupTarget(Name, Ignored);
  if (!BackEnd)
    return nullptr;
  return std::unique_ptr<TargetMachine>(
      BackEnd->createTargetMachine(Name, Text("cpu"), Text("features"), Options,
                                   Reloc::Model(Number("relocation")),
                                   CodeModel::Model(Number("code model")),
                                   CodeGenOptLevel(Number("level"))));
}

} // namespace px
