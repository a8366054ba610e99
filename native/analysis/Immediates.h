// Reads the constants in an object file's machine code with LLVM's
// disassembler. An optimiser moves short strings from the data into such
// constants, where passexplorer/pipeline/plugin_names.py needs to find them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace px {

/// Returns the immediate operands of all the file's instructions, in order.
/// Returns none if the file is not an object file for one of LLVM's targets.
std::vector<int64_t> immediatesIn(const std::string &Path);

} // namespace px
