// Takes away what the optimiser may assume at one line of the source.
//
// A diagnosis builds a Rust program with these edits, to see whether a reported
// fault is the cause of its failure. rustc cannot be given edited IR, as clang
// can. passexplorer/toolchains/rust_checks.py writes the arguments.
#pragma once

namespace llvm {
class PassBuilder;
}

namespace px {

/// Lets a pipeline name these passes, which take effect before its first pass,
/// wherever they stand in it. FILE is an absolute path, encoded in hexadecimal.
///
///   assume-nothing<LINE;FILE>  for the code of that line, and what it calls
///   keep-alive<LINE;FILE>      for the variables whose lifetime begins there
///   may-alias<LINE;FILE>       for the parameters of that line's function
void offerAssumptionEdits(llvm::PassBuilder &Builder);

} // namespace px
