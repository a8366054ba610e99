// The ways to watch a compilation. Each registers its observers and returns.
// When the compilation runs, the job writes to the log on FD and then ends the
// process, since LLVM cannot be stopped midway, nor its options reset.
//
// All but record(), trial() and measure() are replays: see Job.h. JobTable.cpp
// gives each its name.
#pragma once

#include "driver/Compilation.h"

namespace px {

/// Logs every step, the optimised module, and any assembly.
void record(Compilation &Run, int FD);

/// Logs the module at each of these points. See Replay::stopAt.
void replay(Compilation &Run, int FD, std::vector<int64_t> Points, bool After);

/// Logs the module at the start of a step, in the form of SavedModule.h.
void save(Compilation &Run, int FD, int64_t Ordinal);

/// At each point, logs the facts of one value or of all: see analysis/Facts.h.
/// A function is given by its position among the recording's definitions there.
void facts(Compilation &Run, int FD, std::vector<int64_t> Points, bool After,
           std::vector<int64_t> Functions, std::vector<int64_t> Positions);

/// Logs whether the pointers A and B of a function alias at a point.
void alias(Compilation &Run, int FD, int64_t Point, bool After,
           int64_t Function, std::string A, std::string B);

/// Logs the registers of a machine function as a step ends or, for step -1, as
/// it was read.
void registers(Compilation &Run, int FD, int64_t Point, std::string Function);

/// Logs the remarks of the first Count steps. Passes work harder when asked
/// for remarks, so this is kept out of the run that is timed.
void remarks(Compilation &Run, int FD, int64_t Count, bool Hotness);

/// Logs what the link decides to import. See plugin/Imports.h.
void imports(Compilation &Run, int FD);

/// Runs the optimiser with no recording. Logs the passed and the missed remarks
/// of the passes that are named, and then the module, as the only version.
void trial(Compilation &Run, int FD, std::vector<std::string> Passed,
           std::vector<std::string> Missed);

/// Runs the optimiser with no recording, and logs only a MeasuresRow.
void measure(Compilation &Run, int FD, bool CodeSize);

} // namespace px
