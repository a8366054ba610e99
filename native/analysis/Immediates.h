// The constants in an object file's code, as LLVM's disassembler reads them. An
// optimiser moves short strings there from the data: see plugin_names.py.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace px {

/// In order. Empty if the file is not an object for one of LLVM's targets.
std::vector<int64_t> immediatesIn(const std::string &Path);

} // namespace px
