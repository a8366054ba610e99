// The options that belong to the programs opt and llc rather than to LLVM's
// libraries. They are registered here under the same names, and have the same
// effects.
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

/// Returns -mtriple, normalised, or "" if it was not given.
std::string tripleOption();
/// Returns -data-layout, or "" if it was not given.
std::string dataLayoutOption();
/// Returns -codegen-opt-level, the level of the optimiser's target machine.
unsigned codegenLevelOption();

/// Returns what -pgo-kind and its related options ask for, if anything. Throws
/// BadPipeline if they contradict each other.
std::optional<llvm::PGOOptions> profileOptions();
/// Applies -disable-simplify-libcalls, -disable-builtin and -enable-builtin.
/// Throws BadPipeline for an unknown function.
void applyLibraryOptions(llvm::TargetLibraryInfoImpl &Library);
/// Applies the -passes-ep-* options. Throws BadPipeline if one does not parse.
void applyExtensionPointOptions(llvm::PassBuilder &Builder);

/// Applies -disable-debug-info-type-map and -pass-remarks-with-hotness.
void applyContextOptions(llvm::LLVMContext &Context);
/// Applies -strip-debug and -strip-named-metadata.
void applyStripOptions(llvm::Module &M);
/// Applies llc's options for the form of the assembly, such as -asm-verbose.
void applyAssemblyOptions(llvm::TargetOptions &Options);

} // namespace px
