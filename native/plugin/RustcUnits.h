// Logs each codegen unit of a real run of rustc, as the front end made it.
//
// rustc splits a crate into codegen units, and builds a pipeline for each, on
// several threads. So it calls the plugin many times.
#pragma once

namespace llvm {
class Module;
class PassBuilder;
} // namespace llvm

namespace px {

/// Logs three documents for the builder's unit: its text, its saved module, and
/// JSON with its name and each function's symbol, file and size. No real pass
/// runs, and rustc is ended if it gets as far as a link's pipeline.
/// passexplorer/toolchains/codegen_units.py reads them.
void captureCodegenUnit(llvm::PassBuilder &Builder, int FD);

/// With any debug information, rustc puts a load of GDB's scripts in the C
/// function main. If PASSEXPLORER_ADDED_LINES is set, the user did not ask for
/// that information, so this has the load removed before the first pass.
void undoLoadOfGdbScripts(llvm::PassBuilder &Builder);

/// Removes all of a module's code and data, so that rustc spends no time on it.
void makeEmpty(llvm::Module &M);

} // namespace px
