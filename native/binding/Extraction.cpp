#include "binding/Extraction.h"
#include "driver/Input.h"
#include "driver/Optimizer.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace px {

/// Replaces an alias by a declaration, since an alias must lead to a
/// definition.
static void replaceByDeclaration(GlobalAlias &Alias) {
  const auto &Target = *cast<Function>(Alias.getAliaseeObject());
  Function *Declared =
      Function::Create(Target.getFunctionType(), GlobalValue::ExternalLinkage,
                       Alias.getAddressSpace(), "", Alias.getParent());
  Declared->takeName(&Alias);
  Alias.replaceAllUsesWith(Declared);
  Alias.eraseFromParent();
}

/// Erases every global that is not kept, and that no kept one leads to.
static void eraseUnused(Module &M, const StringSet<> &Kept) {
  SmallVector<GlobalValue *> Unused;
  do {
    Unused.clear();
    for (GlobalValue &G : M.global_values()) {
      G.removeDeadConstantUsers();
      if (G.use_empty() && !Kept.contains(G.getName()))
        Unused.push_back(&G);
    }
    for (GlobalValue *G : Unused)
      G->eraseFromParent();
  } while (!Unused.empty());
}

std::string extract(const Request &R, const std::vector<std::string> &Names,
                    bool KeepsUseListOrder) {
  configure(R);
  // Never freed, since a module's destructors are slow.
  Module &M = *(new Input(R))->Module;
  StringSet<> Kept;
  Kept.insert(Names.begin(), Names.end());
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases()))
    if (auto *F = dyn_cast_or_null<Function>(Alias.getAliaseeObject()))
      if (!Kept.contains(F->getName()))
        replaceByDeclaration(Alias);
  for (Function &F : M)
    if (!F.isDeclaration() && !Kept.contains(F.getName())) {
      F.deleteBody();
      F.setComdat(nullptr);
    }
  eraseUnused(M, Kept);
  // These lists would keep the debug information of the whole file.
  for (DICompileUnit *Unit : M.debug_compile_units()) {
    Unit->replaceEnumTypes(nullptr);
    Unit->replaceRetainedTypes(nullptr);
    Unit->replaceGlobalVariables(nullptr);
    Unit->replaceImportedEntities(nullptr);
  }
  std::string Text;
  raw_string_ostream Out(Text);
  M.print(Out, nullptr, KeepsUseListOrder);
  return Text;
}

} // namespace px
