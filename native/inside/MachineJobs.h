// The jobs (see jobs/Jobs.h) that watch machine passes. They need
// MachineHooks.h, so they work only with the LLVM that is built into
// passexplorer. Each observer's header says what is in its job's answer.
#pragma once

#include "inside/MachineStep.h"

namespace px {

/// Watches a step with a MachineEditWatcher.
void watchMachineEdits(Compilation &Run, int FD, WantedStep Wanted);
/// Watches instruction selection. See SelectionWatcher.h.
void watchSelection(Compilation &Run, int FD, WantedStep Wanted,
                    int64_t MaxNodes);
/// Watches a step with a ScheduleWatcher.
void watchSchedule(Compilation &Run, int FD, WantedStep Wanted);
/// Watches a function up to the end of a step with a SpillWatcher.
void watchRegisters(Compilation &Run, int FD, WantedStep Wanted,
                    std::string Function);
/// Watches every step of the back end with all the observers above, and logs
/// the assembly. That shows whether watching changes what the passes do.
void watchWholeBackEnd(Compilation &Run, int FD);

} // namespace px
