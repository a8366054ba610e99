// Stands in for the functions of LLVM that rustc calls to do its LTO.
//
// The plugin is preloaded, so rustc calls these. Each tells RustcCompilation,
// and calls LLVM's own. For any other job, none changes anything.
#include "plugin/Imports.h"
#include "plugin/OriginalFunction.h"
#include "plugin/RustcCompilation.h"
#include "plugin/RustcUnits.h"

#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/IPO/Internalize.h"
#include "llvm/Transforms/Utils/FunctionImportUtils.h"

using namespace llvm;
using namespace px;

/// Whether this thread has begun the last of the link's own steps. Any later
/// call of a function below is LLVM's, and not rustc's.
static thread_local bool IsPastLinkSteps = false;

/// Returns the compilation if rustc is at work on its link, and otherwise null.
static RustcCompilation *compilationInLink() {
  RustcCompilation *Run = IsPastLinkSteps ? nullptr : RustcCompilation::get();
  return Run && Run->isInLink() ? Run : nullptr;
}

/// Answers a job that asks what ThinLTO imports.
void llvm::ComputeCrossModuleImport(
    const ModuleSummaryIndex &Index,
    const DenseMap<StringRef, GVSummaryMapTy> &Definitions,
    function_ref<bool(GlobalValue::GUID, const GlobalValueSummary *)> Prevails,
    FunctionImporter::ImportListsTy &Imports,
    DenseMap<StringRef, FunctionImporter::ExportSetTy> &Exports) {
  static auto *Compute = originalFunction<decltype(ComputeCrossModuleImport)>(
      &ComputeCrossModuleImport);
  Compute(Index, Definitions, Prevails, Imports, Exports);
  RustcCompilation *Run = compilationInLink();
  if (!Run || !Run->OnImports)
    return;
  for (StringRef Name : Index.modulePaths().keys())
    if (Run->isOfUnit(Name))
      Run->OnImports(describeImports(Index, Imports.lookup(Name), Name));
}

/// Begins ThinLTO's work on a module. The step goes on while rustc settles
/// which copy of each weak symbol prevails.
void llvm::renameModuleForThinLTO(Module &M, const ModuleSummaryIndex &Index,
                                  bool ClearsDSOLocal,
                                  SetVector<GlobalValue *> *Imported) {
  if (RustcCompilation *Run = compilationInLink()) {
    // Others import from a module's bitcode, and not from this copy of it.
    if (!Run->isOfUnit(M.getModuleIdentifier()))
      return makeEmpty(M);
    Run->startFollowing(M);
    Run->beginLinkStep("lto-promote");
  }
  static auto *Rename = originalFunction<decltype(renameModuleForThinLTO)>(
      &renameModuleForThinLTO);
  Rename(M, Index, ClearsDSOLocal, Imported);
}

void llvm::thinLTOInternalizeModule(Module &M,
                                    const GVSummaryMapTy &Definitions) {
  static auto *Internalize =
      originalFunction<decltype(thinLTOInternalizeModule)>(
          &thinLTOInternalizeModule);
  RustcCompilation *Run = compilationInLink();
  if (!Run || !Run->isOnFollowedThread())
    return Internalize(M, Definitions);
  Run->endLinkStep();
  Run->beginLinkStep("lto-internalize");
  Internalize(M, Definitions);
  Run->endLinkStep();
}

Expected<bool> FunctionImporter::importFunctions(Module &M,
                                                 const ImportMapTy &Imports) {
  static auto *Import = originalFunction<Expected<bool>(
      FunctionImporter *, Module &, const ImportMapTy &)>(
      &FunctionImporter::importFunctions);
  RustcCompilation *Run = compilationInLink();
  if (!Run)
    return Import(this, M, Imports);
  if (!Run->isOnFollowedThread())
    return false;
  Run->beginLinkStep("lto-import");
  IsPastLinkSteps = true;
  Expected<bool> HasImported = Import(this, M, Imports);
  Run->endLinkStep();
  return HasImported;
}

/// Notes where each function of a fat link comes from.
bool Linker::linkInModule(
    std::unique_ptr<Module> Source, unsigned Flags,
    std::function<void(Module &, const StringSet<> &)> Internalize) {
  if (RustcCompilation *Run = compilationInLink())
    Run->noteMerging(Mover.getModule(), *Source);
  static auto *LinkIn =
      originalFunction<bool(Linker *, decltype(Source), unsigned,
                            decltype(Internalize))>(&Linker::linkInModule);
  return LinkIn(this, std::move(Source), Flags, std::move(Internalize));
}

/// A fat link calls this once it has merged every module.
bool InternalizePass::internalizeModule(Module &M) {
  static auto *Internalize =
      originalFunction<bool(InternalizePass *, Module &)>(
          &InternalizePass::internalizeModule);
  RustcCompilation *Run = compilationInLink();
  if (!Run || !Run->isMerging())
    return Internalize(this, M);
  Run->startFollowingMerged(M);
  Run->beginLinkStep("lto-internalize");
  IsPastLinkSteps = true;
  bool HasChanged = Internalize(this, M);
  Run->endLinkStep();
  return HasChanged;
}
