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

/// Each call that counts references has its number in this attribute.
constexpr StringLiteral Tag = "passexplorer-call";

bool countsReferences(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  StringRef Name = Call ? Call->getCalledOperand()->getName() : "";
  return Name == "NRT_incref" || Name == "NRT_decref";
}

/// Arranges a block's calls as its pruned copy has them, and strikes them off.
void arrange(BasicBlock &Block, BasicBlock &Pruned,
             std::vector<CallInst *> &Calls) {
  SmallVector<Instruction *> Others;
  for (Instruction &I : Block)
    if (!countsReferences(I))
      Others.push_back(&I);
  Instruction **Next = Others.begin();
  for (Instruction &I : Pruned)
    if (!countsReferences(I)) {
      ++Next;
    } else {
      int Number =
          std::stoi(cast<CallInst>(I).getFnAttr(Tag).getValueAsString().str());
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
        if (countsReferences(I)) {
          auto &Call = cast<CallInst>(I);
          Call.addFnAttr(Attribute::get(M.getContext(), Tag,
                                        std::to_string(Calls.size())));
          Calls.push_back(&Call);
        }
    std::string Text = print(M);
    for (CallInst *Call : Calls)
      Call->removeFnAttr(Tag);

    LLVMContext Apart;
    SMDiagnostic Problem;
    auto Pruned =
        parseAssemblyString(RunRefPrune(Text, Parameters), Problem, Apart);
    if (!Pruned)
      reportFatalUsageError("llvmlite's module cannot be read: " +
                            Problem.getMessage());
    for (auto [F, PrunedF] : zip(M, *Pruned))
      for (auto [Block, PrunedBlock] : zip(F, PrunedF))
        arrange(Block, PrunedBlock, Calls);
    for (CallInst *Call : Calls)
      if (Call)
        Call->eraseFromParent();
    // Numba begins anew after it, with no analysis kept.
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
