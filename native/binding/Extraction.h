// Cuts a module down to some of its globals, for a test of one step.
#pragma once

#include "Schema.h"

namespace px {

/// The module with the named globals and what they refer to, as text. Other
/// functions lose their bodies.
std::string extract(const Request &R, const std::vector<std::string> &Names,
                    bool KeepsUseListOrder);

} // namespace px
