// The file of JSON that says what the plugin is to do. PASSEXPLORER_JOB names
// it, and passexplorer/engine/compiler_jobs.py writes it.
#pragma once

#include "Schema.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/JSON.h"

namespace px {

/// Returns a file's contents, which last as long as the process.
llvm::StringRef readFile(const llvm::Twine &Path);

/// Converts a field of the file. A field of bytes is given as the path of a
/// file that holds them.
template <typename Type> Type decode(const llvm::json::Value &From) {
  if constexpr (std::is_same_v<Type, std::string_view>) {
    return readFile(decode<std::string>(From));
  } else if constexpr (std::is_same_v<Type, std::set<int64_t>>) {
    auto Listed = decode<std::vector<int64_t>>(From);
    return {Listed.begin(), Listed.end()};
  } else {
    Type Decoded{};
    llvm::json::Path::Root Root;
    if (!fromJSON(From, Decoded, Root))
      llvm::reportFatalInternalError(Root.getError());
    return Decoded;
  }
}

/// The files and settings of a job that goes through a link. See
/// passexplorer/engine/compiler_jobs.py.
struct LinkFiles {
  /// Whether this process compiles the file, and so comes before the linker.
  bool IsCompile = false;
  /// The name of the step in which the module passes to the linker.
  std::string FirstStep;
  /// The file in which the compile leaves the job's state; or "" if the job
  /// starts in the linker.
  std::string State;
  /// A copy of the linker's input that is followed, and the file that the
  /// compile writes to take its place.
  std::string Object, Replacement;
  /// For each input that is in a scratch folder, its path in the real build.
  std::map<std::string, std::string> RealPaths;
  /// If the host is rustc in a real build, the codegen unit that is followed,
  /// and the crates whose functions are followed once they are merged.
  std::string CodegenUnit;
  std::vector<std::string> OwnCrates;
  /// The path of this library.
  std::string Plugin;
};

struct JobFile {
  /// Returns the file, which is read once.
  static const JobFile &get();

  std::string Name;
  llvm::json::Array Arguments;
  Request R;
  std::optional<LinkFiles> Link;
};

} // namespace px
