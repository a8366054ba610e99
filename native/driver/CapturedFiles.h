// Keeps passes out of the file system. LLVM's calls to open() are taken over:
// a file that it opens for writing, under any
// name, is an anonymous temporary file instead.
#pragma once

#include <string>
#include <vector>

namespace px {

/// The contents of the files written since the last call.
std::vector<std::string> takeWrittenFiles();

} // namespace px
