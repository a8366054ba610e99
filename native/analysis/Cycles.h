// Estimates how many cycles machine code takes, using LLVM's machine code
// analyser with llvm-mca's default settings.
#pragma once

#include <string>
#include <tuple>
#include <vector>

namespace px {

/// Simulates each piece of assembly as the body of a loop. Returns for each:
/// the cycles of all the iterations together, the instructions and the
/// micro-operations of one iteration, and an error message or "". Throws
/// BadPipeline if LLVM has no model of the CPU.
std::vector<std::tuple<unsigned, unsigned, unsigned, std::string>>
simulate(const std::string &Triple, const std::string &CPU,
         const std::string &Features, const std::vector<std::string> &Pieces,
         unsigned Iterations);

} // namespace px
