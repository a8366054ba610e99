// Keeps passes out of the file system. LLVM's calls to open() are taken over:
// a file that it opens for writing, under any
// name, is an anonymous temporary file instead.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

namespace px {

/// A new file with no name, or null. Unlike std::tmpfile(), this makes it in
/// $TMPDIR, which may be the only folder in which a job can write.
std::FILE *openAnonymousFile();

/// The contents of the files written since the last call.
std::vector<std::string> takeWrittenFiles();

} // namespace px
