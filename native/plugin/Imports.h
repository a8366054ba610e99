// Describes, as JSON, the functions of other files that a module calls, and
// whether the link brings their bodies to it. passexplorer/runners/imports.py
// reads that, and adds LLVM's own reasons from -print-import-failures.
//
// The result is an object with "kind" ("thin", "distributed" or "full"),
// "module" and "callees". Each callee has "name", "guid", "module", "imported",
// "size" and "limit"; those that are not known are left out.
#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/Transforms/IPO/FunctionImport.h"

namespace px {

/// Describes a ThinLTO link's decisions on the calls that a module makes, and
/// on those that the functions which it imports make.
std::string describeImports(const llvm::ModuleSummaryIndex &Index,
                            const llvm::FunctionImporter::ImportMapTy &Imports,
                            llvm::StringRef ModulePath);

/// Describes the imports of one module of a distributed link. Its index holds
/// only what M imports, and no names.
std::string
describeDistributedImports(const llvm::ModuleSummaryIndex &Index,
                           const llvm::FunctionImporter::ImportMapTy &Imports,
                           const llvm::Module &M);

/// Describes what full LTO merges, given the functions that the module only
/// declares, and the module from which each symbol is merged.
std::string describeMerge(llvm::ArrayRef<std::string> Callees,
                          const llvm::StringMap<std::string> &MergedFrom);

} // namespace px
