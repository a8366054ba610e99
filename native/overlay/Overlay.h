// Gives a compiler a private view of the file system. What it writes goes to
// an overlay folder, and a file there hides the real file of the same path.
// passexplorer/engine/overlay.py sets that up, and describes these variables:
//
//   PASSEXPLORER_OVERLAY     the folder
//   PASSEXPLORER_WRITABLE_N  for N from 0, folders that are written for real
//   PASSEXPLORER_LOOKUPS     a file that lists what the compiler looks up
//   PASSEXPLORER_STRICT      if it is set, a write fails if the real one would
//   PASSEXPLORER_CPU_CLOCK   if it is set, a time trace is of CPU time
//
// The overlay is no protection: it only lets a command succeed that wants to
// write elsewhere. passexplorer/engine/confinement.py stops a program that
// bypasses it.
//
// The library is preloaded into any program, so it needs no C++ runtime.
#pragma once

#include <climits>

namespace px::overlay {

/// What a call is about to do with a path.
enum class Use {
  List,    // lists it in its folder, which does not count as a lookup
  Read,    // only reads it
  Update,  // changes it, so its old contents must be copied first
  Replace, // overwrites it, so its old contents do not matter
};

/// The path to pass to the C library in place of the one that the program gave.
class Redirected {
public:
  /// Redirects Path, and prepares the overlay for a write if Purpose is one. A
  /// relative Path starts at the open folder At, as for openat().
  Redirected(int At, const char *Path, Use Purpose);
  Redirected(const Redirected &) = delete;

  operator const char *() const { return Result; }

  /// Returns whether the result is in the overlay, so that nothing done to it
  /// affects the real file.
  bool isInOverlay() const { return Result == Copy; }
  /// Returns the real path that a result in the overlay stands for.
  const char *realPath() const { return Real; }
  /// Returns whether the overlay marks the path as deleted.
  bool isHidden() const;
  /// Opens the overlay's folder for this path, or returns -1 if it has none.
  int openFolderOfCopies() const;
  /// Returns whether the path is a folder in the real file system.
  bool isRealFolder() const;
  /// Marks the real file as deleted. Call it after removing the result.
  void hideRealFile() const;

private:
  const char *Result;
  char Real[PATH_MAX], Copy[2 * PATH_MAX];
};

/// Returns whether nothing has been written to the overlay yet.
bool isOverlayEmpty();

/// Returns the value of an environment variable, and adds its name to the list
/// of lookups.
char *lookUpVariable(const char *Name);

} // namespace px::overlay
