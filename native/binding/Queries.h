// Questions for LLVM that run no pass.
#pragma once

#include "Schema.h"

#include <tuple>

namespace px {

/// Parses and verifies the request's module. Returns its text if it is MIR or
/// if Print is set, and otherwise "".
std::string check(const Request &R, bool Print);

/// Returns the request's module as text, with the names of
/// record/PositionalNames.h.
std::string withLentNames(const Request &R);

/// Returns a C++ or Rust symbol as its source spells it, without any return
/// type.
std::string demangledName(const std::string &Symbol);

/// Returns what opt -print-passes prints.
std::string registry();

/// Returns the name, scope and class of each of Names that is a pass, once the
/// request's plugins are loaded.
std::vector<std::tuple<std::string, std::string, std::string>>
passesAmong(const Request &R, const std::vector<std::string> &Names);

/// Returns what opt -print-pipeline-passes prints.
std::string spellOut(const Request &R);

/// Returns the features that code for CPU and Features may use, but that this
/// machine is known to lack. CPU must be of this machine's architecture.
std::vector<std::string> featuresMissingHere(const std::string &CPU,
                                             const std::string &Features);

} // namespace px
