// A pass plugin for the tests. Given @f of cases/bystanders.ll, each pass edits
// something that @f does not refer to, and claims to have changed nothing.
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace {

Module *M;
cl::opt<std::string> Switch("switch-file");

Function &other() { return *M->getFunction("other"); }
Instruction &first() { return other().front().front(); }
GlobalVariable &table() { return *M->getNamedGlobal("table"); }
ConstantInt *number(int N) {
  return ConstantInt::get(Type::getInt32Ty(M->getContext()), N);
}
MDNode &note() { return *M->getNamedMetadata("notes")->getOperand(0); }

const StringMap<void (*)()> Edits = {
    {"flag", [] { first().setHasNoSignedWrap(); }},
    {"operand", [] { first().setOperand(1, number(9)); }},
    {"name", [] { first().setName("renamed"); }},
    {"insert", [] { first().clone()->insertAfter(&first()); }},
    {"erase", [] { first().getNextNode()->eraseFromParent(); }},
    {"block", [] { other().front().splitBasicBlock(&first(), "rest"); }},
    {"attribute", [] { other().addFnAttr(Attribute::Cold); }},
    {"declaration", [] { M->getFunction("g")->setDoesNotThrow(); }},
    {"function-name", [] { other().setName("another"); }},
    {"function-gone", [] { M->getFunction("unused")->eraseFromParent(); }},
    {"function-moved",
     [] {
       Function *G = M->getFunction("g");
       G->removeFromParent();
       M->getFunctionList().insert(M->getFunction("f")->getIterator(), G);
     }},
    {"initializer", [] { table().setInitializer(number(7)); }},
    {"section", [] { table().setSection("elsewhere"); }},
    {"alias",
     [] { M->getNamedAlias("alias")->setAliasee(M->getNamedGlobal("pair")); }},
    {"comdat", [] { table().getComdat()->setSelectionKind(Comdat::Largest); }},
    {"type-name",
     [] {
       cast<StructType>(M->getNamedGlobal("pair")->getValueType())->setName("");
     }},
    {"node",
     [] { note().replaceOperandWith(0, MDString::get(M->getContext(), "b")); }},
    {"subprogram",
     [] {
       other().getSubprogram()->replaceLinkageName(
           MDString::get(M->getContext(), "linked"));
     }},
    {"location",
     [] {
       DISubprogram *Own = other().getSubprogram();
       first().getDebugLoc().getAsMDNode()->replaceOperandWith(
           0, DILexicalBlock::getDistinct(M->getContext(), Own, Own->getFile(),
                                          1, 1));
     }},
    {"named-metadata",
     [] {
       M->getNamedMetadata("notes")->setOperand(
           0, MDNode::get(M->getContext(), {}));
     }},
    {"assembly", [] { M->appendModuleInlineAsm("nop"); }},
    {"triple", [] { M->setTargetTriple(Triple("riscv64")); }},
};

struct StrayPass : PassInfoMixin<StrayPass> {
  void (*Edit)();
  bool IsHonest = false;

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    M = F.getParent();
    // With -switch-file, it does its work only while that file is there.
    if (F.getName() != "f" ||
        !(Switch.empty() || !access(Switch.c_str(), F_OK)))
      return PreservedAnalyses::all();
    Edit();
    return IsHonest ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

/// Removes the switch file, and crashes if there was none.
struct OncePass : PassInfoMixin<OncePass> {
  PreservedAnalyses run(Module &, ModuleAnalysisManager &) {
    // A run cannot write a file, but it can take the one byte out of a pipe.
    char Byte;
    if (read(open(Switch.c_str(), O_RDONLY | O_NONBLOCK), &Byte, 1) != 1)
      std::abort();
    return PreservedAnalyses::all();
  }
};

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, auto) {
        if (Name == "run-once")
          Passes.addPass(OncePass());
        return Name == "run-once";
      });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &Passes, auto) {
        bool IsHonest = Name.consume_front("honest-");
        auto *Edit =
            Name.consume_front("stray-") ? Edits.lookup(Name) : nullptr;
        if (Edit)
          Passes.addPass(StrayPass{{}, Edit, IsHonest});
        return Edit != nullptr;
      });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Strays", "1", registerPasses};
}
