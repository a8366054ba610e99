// Watches instruction selection through DagHooks.h. Its answer says what each
// phase did to each of the function's SelectionDAGs, and which node each
// machine instruction was made from. probes/inside/watched_dags.py reads it.
#pragma once

#include "inside/MachineStep.h"

namespace px {

/// Returns an observer for one step. In a DAG of up to MaxNodes nodes, it
/// splits the combiner's phases into single combines.
std::unique_ptr<MachineStepObserver> newSelectionWatcher(size_t MaxNodes);

} // namespace px
