// Keeps passes from writing to the file system. LLVM's calls to open() are
// intercepted: any file that it opens for writing outside the work folder is an
// anonymous temporary file instead.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

namespace px {

/// Returns a new file that has no name, or null on failure. Unlike
/// std::tmpfile(), this creates it in $TMPDIR, which may be the only folder
/// that a job can write to.
std::FILE *openAnonymousFile();

/// Returns the contents of the files that were written since the last call.
std::vector<std::string> takeWrittenFiles();

} // namespace px
