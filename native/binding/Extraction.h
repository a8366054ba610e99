// Cuts a module down to some of its globals, to make a test case for one step.
#pragma once

#include "Schema.h"

namespace px {

/// Returns as text a module with the named globals and what they refer to.
/// Other functions lose their bodies.
std::string extract(const Request &R, const std::vector<std::string> &Names,
                    bool KeepsUseListOrder);

} // namespace px
