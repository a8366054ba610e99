// A pass plugin for the tests. Each pass makes one small edit in place, most to
// cases/every-part.ll, and claims to have changed nothing.
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace {

Function *F;

template <typename Kind = Instruction> Kind *the(StringRef Name) {
  return cast<Kind>(F->getValueSymbolTable()->lookup(Name));
}
template <typename Kind> Kind *endOf(StringRef Block) {
  return cast<Kind>(the<BasicBlock>(Block)->getTerminator());
}
ConstantInt *number(int N) {
  return ConstantInt::get(Type::getInt32Ty(F->getContext()), N);
}
MDNode *note(StringRef Text) {
  return MDNode::get(F->getContext(), MDString::get(F->getContext(), Text));
}
DbgVariableRecord &record() {
  return *filterDbgVars(the("product")->getDbgRecordRange()).begin();
}
GlobalValue *global(StringRef Name) {
  return F->getParent()->getNamedValue(Name);
}

const StringMap<void (*)()> Edits = {
    {"rename", [] { the("sum")->setName("mus"); }},
    {"unname", [] { the("sum")->setName(""); }},
    {"take-name", [] { the("sum")->takeName(the("loaded")); }},
    {"swap-names",
     [] {
       Value *Sum = the("sum"), *Call = the("call"), *Spare = the("slot");
       Spare->takeName(Sum), Sum->takeName(Call), Call->takeName(Spare);
       Spare->setName("slot");
     }},
    {"rename-block", [] { the<BasicBlock>("left")->setName("port"); }},
    {"rename-argument", [] { F->getArg(0)->setName("z"); }},
    {"rename-global", [] { global("one")->setName("uno"); }},
    {"replace-global",
     [] { global("one")->replaceAllUsesWith(global("two")); }},
    {"flag", [] { the("sum")->setHasNoSignedWrap(); }},
    {"fast-math", [] { the("real")->setHasNoNaNs(true); }},
    {"predicate",
     [] { the<CmpInst>("test")->setPredicate(CmpInst::ICMP_SGT); }},
    {"alignment", [] { the<LoadInst>("loaded")->setAlignment(Align(16)); }},
    {"sync-scope",
     [] { the<LoadInst>("loaded")->setSyncScopeID(SyncScope::SingleThread); }},
    {"allocated-type",
     [] { the<AllocaInst>("slot")->setAllocatedType(the("real")->getType()); }},
    {"element-type",
     [] {
       auto *Address = the<GetElementPtrInst>("address");
       Address->setSourceElementType(the("real")->getType());
       Address->setResultElementType(the("real")->getType());
     }},
    {"mask", [] { the<ShuffleVectorInst>("mixed")->setShuffleMask({0, 0}); }},
    {"operand", [] { the("sum")->setOperand(1, number(9)); }},
    {"commute", [] { the<BinaryOperator>("sum")->swapOperands(); }},
    {"tail", [] { the<CallInst>("call")->setTailCall(); }},
    {"attribute", [] { the<CallInst>("call")->addFnAttr(Attribute::Cold); }},
    {"own-attribute", [] { F->addFnAttr(Attribute::Cold); }},
    {"attach", [] { the("sum")->setMetadata("note", note("new")); }},
    {"reattach", [] { the("loaded")->setMetadata("note", note("new")); }},
    {"attach-more", [] { the("loaded")->setMetadata("more", note("new")); }},
    {"detach", [] { the("loaded")->setMetadata("note", nullptr); }},
    {"location", [] { the("sum")->setDebugLoc(DebugLoc()); }},
    {"record-value", [] { record().replaceVariableLocationOp(0u, number(1)); }},
    {"record-replaced",
     [] { ValueAsMetadata::handleRAUW(the("sum"), the("loaded")); }},
    {"record-gone", [] { record().eraseFromParent(); }},
    {"record-new",
     [] {
       the<BasicBlock>("entry")->insertDbgRecordBefore(
           record().clone(), the("test")->getIterator());
     }},
    {"case-value",
     [] { endOf<SwitchInst>("right")->case_begin()->setValue(number(7)); }},
    {"case-new",
     [] {
       endOf<SwitchInst>("right")->addCase(number(7), the<BasicBlock>("left"));
     }},
    {"successors", [] { endOf<BranchInst>("entry")->swapSuccessors(); }},
    {"predecessors", [] { the<BasicBlock>("join")->reverseUseList(); }},
    {"incoming",
     [] {
       auto *Phi = the<PHINode>("merged");
       BasicBlock *First = Phi->getIncomingBlock(0);
       Phi->setIncomingBlock(0, Phi->getIncomingBlock(1));
       Phi->setIncomingBlock(1, First);
     }},
    {"move", [] { the("real")->moveAfter(the("mixed")); }},
    {"move-far", [] { the("real")->moveAfter(the("merged")); }},
    {"move-block",
     [] { the<BasicBlock>("left")->moveAfter(the<BasicBlock>("right")); }},
    {"insert", [] { the("real")->clone()->insertAfter(the("real")); }},
    {"erase", [] { the("real")->eraseFromParent(); }},
};

struct EditPass : PassInfoMixin<EditPass> {
  void (*Edit)();

  PreservedAnalyses run(Function &Given, FunctionAnalysisManager &) {
    F = &Given;
    Edit();
    return PreservedAnalyses::all();
  }
};

/// Turns over the tail mark of the function's last call, whatever the loop.
struct FarEditPass : PassInfoMixin<FarEditPass> {
  PreservedAnalyses run(Loop &L, LoopAnalysisManager &,
                        LoopStandardAnalysisResults &, LPMUpdater &) {
    CallInst *Last = nullptr;
    for (Instruction &I : instructions(L.getHeader()->getParent()))
      if (auto *Call = dyn_cast<CallInst>(&I))
        Last = Call;
    Last->setTailCall(!Last->isTailCall());
    return PreservedAnalyses::all();
  }
};

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, LoopPassManager &Passes, auto) {
        if (Name == "far-edit")
          Passes.addPass(FarEditPass());
        return Name == "far-edit";
      });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &Passes, auto) {
        auto *Edit = Name.consume_front("edit-") ? Edits.lookup(Name) : nullptr;
        if (Edit)
          Passes.addPass(EditPass{{}, Edit});
        return Edit != nullptr;
      });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Edits", "1", registerPasses};
}
