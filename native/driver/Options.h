// Sets and lists LLVM's command-line options. They are global to the process,
// so a process that sets them can serve only one request.
#pragma once

#include <string>
#include <tuple>
#include <vector>

namespace px {

/// Sets options as opt's command line would. Throws BadPipeline.
void setOptions(const std::vector<std::string> &Flags);

/// Returns the name and help text of each option, and whether it requires a
/// value.
std::vector<std::tuple<std::string, std::string, bool>> listOptions();

/// Prints each option's value to standard output, since LLVM cannot print them
/// anywhere else.
void printOptionValues();

} // namespace px
