// Reads the functions of an object file, an archive or a linked program.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace px {

/// A function's symbols, its size in bytes, whether the linker keeps only one
/// of its copies, and a digest of its code.
///
/// The digest does not depend on where the function or anything that it refers
/// to lies. It covers the names that the code refers to, and the unnamed
/// constants that it loads, but not the text of strings.
using CodeOfFunction =
    std::tuple<std::vector<std::string>, uint64_t, bool, uint64_t>;

/// Returns a file's functions, and the size in bytes of its variables and
/// constants. Throws std::invalid_argument for a file without machine code,
/// such as bitcode.
std::tuple<std::vector<CodeOfFunction>, uint64_t>
objectCode(const std::string &Path);

} // namespace px
