// Keeps passes out of the file system. LLVM is linked statically, so its calls
// to open() can be taken over: a file that it opens for writing, under any
// name, is an anonymous temporary file instead.
#pragma once

#include <string>
#include <vector>

namespace px {

/// The contents of the files written since the last call.
std::vector<std::string> takeWrittenFiles();

} // namespace px
