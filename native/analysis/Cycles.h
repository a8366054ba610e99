// LLVM's machine code analyser, set up as llvm-mca is by default.
#pragma once

#include <string>
#include <tuple>
#include <vector>

namespace px {

/// For each piece of assembly, run as a loop: the cycles of all the iterations,
/// the instructions and micro-operations of one, and any reason why it cannot
/// be run. Throws BadPipeline if LLVM has no model of the CPU.
std::vector<std::tuple<unsigned, unsigned, unsigned, std::string>>
simulate(const std::string &Triple, const std::string &CPU,
         const std::string &Features, const std::vector<std::string> &Pieces,
         unsigned Iterations);

} // namespace px
