// Lists a folder as the overlay shows it: first its real files that the overlay
// does not replace or hide, and then the files that were written to the
// overlay.
#include "overlay/Overlay.h"
#include "overlay/Replace.h"

#include <atomic>
#include <cstring>
#include <dirent.h>
#include <unistd.h>

using namespace px::overlay;

namespace {

/// A listing that has reached the end of the real folder, and now reads the
/// overlay's.
struct OverlayListing {
  std::atomic<DIR *> Real;
  DIR *Copies;
};
// A slot is in use only until its listing is closed, so this is plenty.
OverlayListing Listings[256];

OverlayListing *find(DIR *Real) {
  for (OverlayListing &Listing : Listings)
    if (Listing.Real == Real)
      return &Listing;
  return nullptr;
}

/// Starts to list the overlay's folder for Real. Returns null if there is none.
OverlayListing *continueInOverlay(DIR *Real) {
  int Copies = Redirected(dirfd(Real), ".", Use::Read).openFolderOfCopies();
  if (Copies < 0)
    return nullptr;
  for (OverlayListing &Listing : Listings) {
    DIR *Free = nullptr;
    if (Listing.Real.compare_exchange_strong(Free, Real)) {
      Listing.Copies = fdopendir(Copies);
      return &Listing;
    }
  }
  close(Copies);
  return nullptr;
}

void forget(DIR *Real) {
  if (OverlayListing *Listing = Real ? find(Real) : nullptr) {
    closedir(Listing->Copies);
    Listing->Real = nullptr;
  }
}

bool isDotOrDotDot(const char *Name) {
  return !std::strcmp(Name, ".") || !std::strcmp(Name, "..");
}

/// Implements both readdir() and readdir64(), whose entries are the same on a
/// 64-bit machine.
dirent *nextEntry(DIR *Real, dirent *(*Read)(DIR *)) {
  if (isOverlayEmpty())
    return Read(Real);
  OverlayListing *Listing = find(Real);
  if (!Listing) {
    while (dirent *Entry = Read(Real)) {
      Redirected EntryPath(dirfd(Real), Entry->d_name, Use::List);
      if (isDotOrDotDot(Entry->d_name) ||
          !(EntryPath.isHidden() || EntryPath.isInOverlay()))
        return Entry;
    }
    Listing = continueInOverlay(Real);
  }
  while (dirent *Entry = Listing ? Read(Listing->Copies) : nullptr)
    if (!isDotOrDotDot(Entry->d_name) &&
        Redirected(dirfd(Real), Entry->d_name, Use::List).isInOverlay())
      return Entry;
  return nullptr;
}

} // namespace

// clang-format off
REPLACE_BOTH_SIZES(dirent *, readdir, (DIR *Real),
  return nextEntry(Real, Next);)
REPLACE(void, rewinddir, (DIR *Real),
  forget(Real);
  Next(Real);)
REPLACE(int, closedir, (DIR *Real),
  forget(Real);
  return Next(Real);)
// clang-format on
