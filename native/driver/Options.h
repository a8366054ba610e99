// LLVM's command-line options. They are process-wide, so a process that sets
// them serves one request.
#pragma once

#include <string>
#include <tuple>
#include <vector>

namespace px {

/// Sets options as opt's command line would. Throws BadPipeline.
void setOptions(const std::vector<std::string> &Flags);

/// The name and help of each option, and whether it must have a value.
std::vector<std::tuple<std::string, std::string, bool>> listOptions();

/// Prints each option's value to standard output, the only place LLVM will.
void printOptionValues();

} // namespace px
