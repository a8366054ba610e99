// Gives a compiler a private view of the file system. What it writes goes to a
// folder of ours, and a file in that folder hides the real one of its name.
// engine/overlay.py sets the folder up, and describes these variables:
//
//   PASSEXPLORER_OVERLAY     the folder
//   PASSEXPLORER_WRITABLE_N  for N from 0, folders that are written for real
//   PASSEXPLORER_LOOKUPS     a file that lists what the compiler looks up
//
// This only lets a command succeed that would write elsewhere. It is
// engine/confinement.py that stops a program which goes around it.
//
// The library is preloaded into any program, so it needs no C++ runtime.
#pragma once

#include <climits>

namespace px::overlay {

/// What a call is about to do with a path.
enum class Use {
  Read,    // look at it
  Update,  // change it, so its contents must be there
  Replace, // make it anew
};

/// The path to give the C library in the place of a program's own.
class Redirected {
public:
  /// A relative Path starts at the open folder At, as for openat.
  Redirected(int At, const char *Path, Use Purpose);
  Redirected(const Redirected &) = delete;

  operator const char *() const { return Result; }

  /// Whether the real file is left as it is, whatever is done to the result.
  bool isInOverlay() const { return Result == Copy; }
  /// The path that a result in the overlay stands for.
  const char *realPath() const { return Real; }
  /// Whether the overlay says that nothing is there.
  bool isHidden() const;
  /// Opens the overlay's folder of this name, or returns -1 if it has none.
  int openFolderOfCopies() const;
  /// Whether the result stands for a folder that exists outside the overlay.
  bool isRealFolder() const;
  /// Call it once the result has been removed, to hide the real file too.
  void hideRealFile() const;

private:
  const char *Result;
  char Real[PATH_MAX], Copy[2 * PATH_MAX];
};

/// Whether the view is still just the real file system.
bool isEmpty();

/// The value of an environment variable. Its name is listed as looked up.
char *lookUpVariable(const char *Name);

} // namespace px::overlay
