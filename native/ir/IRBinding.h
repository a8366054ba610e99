// Defines the Python module passexplorer._native.ir, on which
// passexplorer/ir/values.py builds its classes.
#pragma once

#include <nanobind/nanobind.h>

namespace px {

/// Adds the functions for reading and editing IR to Module, and fills in the
/// PythonCalls of PythonPass.h.
void bindIR(nanobind::module_ Module);

} // namespace px
