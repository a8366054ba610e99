// Gets one module out of what is not yet one. Both functions throw BadInput.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace px {

/// Bitcode of the modules, each given as its name and its contents, linked.
std::string
link(const std::vector<std::pair<std::string, std::string>> &Modules);

/// The bitcode in a section of an object file, or "" if it has none.
std::string bitcodeIn(const std::string &Object);

} // namespace px
