// Questions for LLVM that run no pass.
#pragma once

#include "Schema.h"

#include <tuple>

namespace px {

/// Checks the request's module, and returns it as text if it is MIR, or with
/// Print.
std::string check(const Request &R, bool Print);

/// The request's module as text, with the names of record/PositionalNames.h.
std::string withLentNames(const Request &R);

/// A C++ or Rust symbol as its source spells it, without any return type.
std::string plainName(const std::string &Symbol);

/// What opt -print-passes prints.
std::string registry();

/// For each name that the request's plugins add: the name, its scope, and the
/// class that it makes.
std::vector<std::tuple<std::string, std::string, std::string>>
probe(const Request &R, const std::vector<std::string> &Names);

/// What opt -print-pipeline-passes prints.
std::string spellOut(const Request &R);

/// For each function defined, how often each block runs per call.
std::vector<std::vector<double>> blockFrequencies(const Request &R);

} // namespace px
