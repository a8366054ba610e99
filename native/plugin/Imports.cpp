#include "plugin/Imports.h"
#include "record/PrintedText.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace px {
namespace {

using ImportMap = FunctionImporter::ImportMapTy;
using Hotness = CalleeInfo::HotnessType;

template <typename Type> Type valueOfOption(StringRef Name) {
  return static_cast<cl::opt<Type> *>(cl::getRegisteredOptions().lookup(Name))
      ->getValue();
}

/// Returns the factor by which LLVM raises the limit for a call.
float bonusFor(Hotness CallHotness) {
  switch (CallHotness) {
  case Hotness::Cold:
    return valueOfOption<float>("import-cold-multiplier");
  case Hotness::Hot:
    return valueOfOption<float>("import-hot-multiplier");
  case Hotness::Critical:
    return valueOfOption<float>("import-critical-multiplier");
  default:
    return 1;
  }
}

/// Returns the factor by which LLVM lowers the limit for the callees of a
/// function that it has imported for a call.
float decayFor(Hotness CallHotness) {
  return valueOfOption<float>(CallHotness == Hotness::Hot
                                  ? "import-hot-evolution-factor"
                                  : "import-instr-evolution-factor");
}

const FunctionSummary *functionOf(const GlobalValueSummary *Summary) {
  auto *Alias = dyn_cast_or_null<AliasSummary>(Summary);
  if (!Summary || (Alias && !Alias->hasAliasee()))
    return nullptr;
  return dyn_cast<FunctionSummary>(Summary->getBaseObject());
}

/// Returns the copy of a function whose body is imported, or null.
const GlobalValueSummary *importedCopyOf(ValueInfo Callee,
                                         const ImportMap &Imports) {
  for (const auto &Summary : Callee.getSummaryList())
    if (Imports.getImportType(Summary->modulePath(), Callee.getGUID()) ==
        GlobalValueSummary::Definition)
      return Summary.get();
  return nullptr;
}

json::Object describeCallee(ValueInfo Callee, StringRef Name,
                            const ImportMap &Imports) {
  const GlobalValueSummary *Copy = importedCopyOf(Callee, Imports);
  json::Object Row{{"name", json::fixUTF8(Name)},
                   {"guid", utostr(Callee.getGUID())},
                   {"imported", Copy != nullptr}};
  if (!Copy && !Callee.getSummaryList().empty())
    Copy = Callee.getSummaryList().front().get();
  if (Copy)
    Row["module"] = json::fixUTF8(Copy->modulePath());
  if (const FunctionSummary *Function = functionOf(Copy))
    Row["size"] = Function->instCount();
  return Row;
}

json::Object absentCallee(StringRef Name) {
  return json::Object{{"name", json::fixUTF8(Name)}, {"imported", false}};
}

std::string descriptionAsJSON(StringRef Kind, StringRef ModulePath,
                              json::Array Callees) {
  json::Value Description = json::Object{{"kind", Kind},
                                         {"module", json::fixUTF8(ModulePath)},
                                         {"callees", std::move(Callees)}};
  return printed([&](raw_ostream &Out) { Out << Description; });
}

} // namespace

std::string describeImports(const ModuleSummaryIndex &Index,
                            const ImportMap &Imports, StringRef ModulePath) {
  // LLVM tells the limit only for what it does not import. So this follows the
  // calls as it does, and keeps the highest limit with which each is reached.
  std::vector<std::pair<const FunctionSummary *, unsigned>> Callers;
  for (const auto &[GUID, Info] : Index)
    if (const auto *Summary = Index.findSummaryInModule(GUID, ModulePath);
        functionOf(Summary) && Index.isGlobalValueLive(Summary))
      Callers.emplace_back(functionOf(Summary),
                           valueOfOption<unsigned>("import-instr-limit"));
  MapVector<ValueInfo, unsigned> Limits;
  while (!Callers.empty()) {
    auto [Caller, Base] = Callers.back();
    Callers.pop_back();
    for (auto [Callee, Call] : Caller->calls()) {
      if (Index.findSummaryInModule(Callee, ModulePath))
        continue;
      unsigned Limit = Base * bonusFor(Call.getHotness());
      auto [Entry, IsNew] = Limits.try_emplace(Callee, Limit);
      if (!IsNew && Limit <= Entry->second)
        continue;
      Entry->second = Limit;
      if (auto *Imported = functionOf(importedCopyOf(Callee, Imports)))
        Callers.emplace_back(Imported, Base * decayFor(Call.getHotness()));
    }
  }
  json::Array Callees;
  for (auto [Callee, Limit] : Limits) {
    json::Object Row = describeCallee(Callee, Callee.name(), Imports);
    Row["limit"] = Limit;
    Callees.push_back(std::move(Row));
  }
  return descriptionAsJSON("thin", ModulePath, std::move(Callees));
}

std::string describeDistributedImports(const ModuleSummaryIndex &Index,
                                       const ImportMap &Imports,
                                       const Module &M) {
  json::Array Callees;
  DenseSet<GlobalValue::GUID> Imported;
  for (StringRef Path : Imports.getSourceModules()) {
    LLVMContext Context;
    SMDiagnostic Problem;
    std::unique_ptr<Module> Source =
        getLazyIRFileModule(Path, Problem, Context);
    if (!Source)
      reportFatalUsageError(Path + ": " + Problem.getMessage());
    for (const Function &F : *Source)
      if (Imports.getImportType(Path, F.getGUID()) ==
          GlobalValueSummary::Definition) {
        Imported.insert(F.getGUID());
        Callees.push_back(describeCallee(Index.getValueInfo(F.getGUID()),
                                         F.getName(), Imports));
      }
  }
  for (const Function &F : M)
    if (F.isDeclaration() && !F.isIntrinsic() && !F.use_empty() &&
        !Imported.contains(F.getGUID()))
      Callees.push_back(absentCallee(F.getName()));
  return descriptionAsJSON("distributed", M.getModuleIdentifier(),
                           std::move(Callees));
}

std::string describeMerge(ArrayRef<std::string> Names,
                          const StringMap<std::string> &MergedFrom) {
  json::Array Callees;
  for (const std::string &Name : Names) {
    json::Object Row = absentCallee(Name);
    if (auto Entry = MergedFrom.find(Name); Entry != MergedFrom.end()) {
      Row["imported"] = true;
      Row["module"] = json::fixUTF8(Entry->second);
    }
    Callees.push_back(std::move(Row));
  }
  return descriptionAsJSON("full", "", std::move(Callees));
}

} // namespace px
