#include "plugin/RustcUnits.h"
#include "driver/SavedModule.h"
#include "plugin/HostedCompilation.h"
#include "record/Log.h"
#include "record/PrintedText.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <mutex>

using namespace llvm;

namespace px {

void makeEmpty(Module &M) {
  StripDebugInfo(M);
  M.setModuleInlineAsm("");
  M.dropAllReferences();
  std::vector<GlobalValue *> Globals;
  for (GlobalValue &G : M.global_values())
    Globals.push_back(&G);
  for (GlobalValue *G : Globals) {
    G->removeDeadConstantUsers();
    G->eraseFromParent();
  }
}

static void removeAddedLoad(Module &M) {
  GlobalVariable *Scripts =
      M.getNamedGlobal("__rustc_debug_gdb_scripts_section__");
  if (!Scripts || !std::getenv("PASSEXPLORER_ADDED_LINES"))
    return;
  for (User *Load : make_early_inc_range(Scripts->users()))
    if (isa<LoadInst>(Load) && Load->use_empty())
      cast<LoadInst>(Load)->eraseFromParent();
  if (Scripts->use_empty())
    Scripts->eraseFromParent();
}

void undoLoadOfGdbScripts(PassBuilder &Builder) {
  if (std::getenv("PASSEXPLORER_ADDED_LINES"))
    beforeFirstPass(Builder, removeAddedLoad);
}

/// Returns the path of the file that defines F, or "" if it has no debug
/// information.
static std::string fileOf(const Function &F) {
  const DISubprogram *Subprogram = F.getSubprogram();
  if (!Subprogram)
    return "";
  SmallString<128> Path;
  if (!sys::path::is_absolute(Subprogram->getFilename()))
    Path = Subprogram->getDirectory();
  sys::path::append(Path, Subprogram->getFilename());
  return json::fixUTF8(Path);
}

static std::string describe(const Module &M) {
  json::Array Functions;
  for (const Function &F : M)
    if (!F.isDeclarationForLinker())
      Functions.push_back(json::Array{json::fixUTF8(F.getName()), fileOf(F),
                                      F.getInstructionCount()});
  json::Value Description =
      json::Array{M.getModuleIdentifier(), std::move(Functions)};
  return printed([&](raw_ostream &Out) { Out << Description; });
}

void captureCodegenUnit(PassBuilder &Builder, int FD) {
  // A link's pipeline is the only kind that has no PipelineStart extension
  // point.
  auto IsLink = std::make_shared<bool>(true);
  Builder.registerPipelineStartEPCallback(
      [IsLink](auto &&...) { *IsLink = false; });
  beforeFirstPass(Builder, [IsLink, FD](Module &M) {
    if (*IsLink)
      std::_Exit(0);
    removeAddedLoad(M);
    std::string Text = print(M), Description = describe(M);
    std::string Saved = saveModule(M);
    makeEmpty(M);
    static std::mutex Writing;
    std::lock_guard Lock(Writing);
    static Log &Out = *new Log(FD);
    Out.addDocument(Document::Module, Text);
    Out.addDocument(Document::File, Saved);
    Out.addDocument(Document::Answer, Description);
  });
}

} // namespace px
