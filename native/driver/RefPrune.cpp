#include "driver/RefPrune.h"
#include "driver/Input.h"
#include "record/PrintedText.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace px {

std::function<std::string(const std::string &, const std::string &)>
    RunRefPrune;

namespace {

/// In the printed copy, this attribute numbers each call of NRT_incref or
/// NRT_decref.
constexpr StringLiteral CallNumberAttribute = "passexplorer-call";

bool isRefCountCall(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  StringRef Name = Call ? Call->getCalledOperand()->getName() : "";
  return Name == "NRT_incref" || Name == "NRT_decref";
}

/// Moves reference-counting calls to where the pruned copy of Block has them,
/// and nulls their entries in Calls. The calls that remain in Calls were
/// pruned.
void copyCallPlacement(BasicBlock &Block, BasicBlock &Pruned,
                       std::vector<CallInst *> &Calls) {
  SmallVector<Instruction *> Others;
  for (Instruction &I : Block)
    if (!isRefCountCall(I))
      Others.push_back(&I);
  Instruction **Next = Others.begin();
  for (Instruction &I : Pruned)
    if (!isRefCountCall(I)) {
      ++Next;
    } else {
      int Number = std::stoi(cast<CallInst>(I)
                                 .getFnAttr(CallNumberAttribute)
                                 .getValueAsString()
                                 .str());
      std::exchange(Calls[Number], nullptr)
          ->moveBeforePreserving((*Next)->getIterator());
    }
}

struct RefPrunePass : PassInfoMixin<RefPrunePass> {
  std::string Parameters;

  static StringRef name() { return "RefPrunePass"; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    std::vector<CallInst *> Calls;
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        if (isRefCountCall(I)) {
          auto &Call = cast<CallInst>(I);
          Call.addFnAttr(Attribute::get(M.getContext(), CallNumberAttribute,
                                        std::to_string(Calls.size())));
          Calls.push_back(&Call);
        }
    std::string Text = print(M);
    for (CallInst *Call : Calls)
      Call->removeFnAttr(CallNumberAttribute);

    LLVMContext SeparateContext;
    SMDiagnostic Problem;
    auto Pruned = parseAssemblyString(RunRefPrune(Text, Parameters), Problem,
                                      SeparateContext);
    if (!Pruned)
      reportFatalUsageError("llvmlite's module cannot be read: " +
                            Problem.getMessage());
    for (auto [F, PrunedF] : zip(M, *Pruned))
      for (auto [Block, PrunedBlock] : zip(F, PrunedF))
        copyCallPlacement(Block, PrunedBlock, Calls);
    for (CallInst *Call : Calls)
      if (Call)
        Call->eraseFromParent();
    // Numba keeps no analysis across this pass.
    return PreservedAnalyses::none();
  }
};

} // namespace

void registerRefPrune(PassBuilder &Builder) {
  if (auto *Callbacks = Builder.getPassInstrumentationCallbacks())
    Callbacks->addClassToPassName(RefPrunePass::name(), "refprune");
  Builder.registerPipelineParsingCallback([](StringRef Name,
                                             ModulePassManager &Passes, auto) {
    if (!PassBuilder::checkParametrizedPassName(Name, "refprune"))
      return false;
    Passes.addPass(RefPrunePass{{}, Name.split('<').second.rtrim('>').str()});
    return true;
  });
}

} // namespace px
