// passexplorer._native.ir, on which passexplorer/ir/values.py builds its
// objects.
#pragma once

#include <nanobind/nanobind.h>

namespace px {

/// Also sets PythonCalls.
void bindIR(nanobind::module_ Module);

} // namespace px
