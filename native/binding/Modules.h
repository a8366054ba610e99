// Makes one module out of several, or out of an object file. Both functions
// throw BadInput.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace px {

/// Links modules, each given as its name and its contents, and returns bitcode.
std::string
link(const std::vector<std::pair<std::string, std::string>> &Modules);

/// Returns the bitcode in a section of an object file, or "" if it has none.
std::string bitcodeIn(const std::string &Object);

} // namespace px
