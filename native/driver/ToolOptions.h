// The options that belong to the programs opt and llc, and not to LLVM's
// libraries. They are registered here under the same names, to the same effect.
#pragma once

#include "llvm/Support/PGOOptions.h"

#include <optional>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
class PassBuilder;
class TargetLibraryInfoImpl;
class TargetOptions;
} // namespace llvm

namespace px {

/// -mtriple, normalised, and -data-layout. Each is "" if it was not given.
std::string tripleOption();
std::string dataLayoutOption();
/// -codegen-opt-level, which is that of the optimiser's target machine.
unsigned codegenLevelOption();

/// The next three throw BadPipeline.
std::optional<llvm::PGOOptions> profileOptions();
void applyLibraryOptions(llvm::TargetLibraryInfoImpl &Library);
void applyExtensionPointOptions(llvm::PassBuilder &Builder);

void applyContextOptions(llvm::LLVMContext &Context);
void applyStripOptions(llvm::Module &M);
void applyAssemblyOptions(llvm::TargetOptions &Options);

} // namespace px
