// Lists a folder as the overlay shows it: first its real files that have no
// entry in the overlay, and then those that have been written there.
#include "overlay/Overlay.h"
#include "overlay/Replace.h"

#include <atomic>
#include <cstring>
#include <dirent.h>
#include <unistd.h>

using namespace px::overlay;

namespace {

/// A listing that has come to the end of the real folder.
struct Continued {
  std::atomic<DIR *> Real;
  DIR *Copies;
};
// A listing is continued only until it is closed, so this is plenty.
Continued Listings[256];

Continued *find(DIR *Real) {
  for (Continued &Listing : Listings)
    if (Listing.Real == Real)
      return &Listing;
  return nullptr;
}

Continued *continueInOverlay(DIR *Real) {
  int Copies = Redirected(dirfd(Real), ".", Use::Read).openFolderOfCopies();
  if (Copies < 0)
    return nullptr;
  for (Continued &Listing : Listings) {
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
  if (Continued *Listing = Real ? find(Real) : nullptr) {
    closedir(Listing->Copies);
    Listing->Real = nullptr;
  }
}

bool isDots(const char *Name) {
  return !std::strcmp(Name, ".") || !std::strcmp(Name, "..");
}

/// The two sizes of an entry are the same on a 64-bit machine.
dirent *nextEntry(DIR *Real, dirent *(*Read)(DIR *)) {
  if (isEmpty())
    return Read(Real);
  Continued *Listing = find(Real);
  if (!Listing) {
    while (dirent *Entry = Read(Real)) {
      Redirected Found(dirfd(Real), Entry->d_name, Use::Read);
      if (isDots(Entry->d_name) || !(Found.isHidden() || Found.isInOverlay()))
        return Entry;
    }
    Listing = continueInOverlay(Real);
  }
  while (dirent *Entry = Listing ? Read(Listing->Copies) : nullptr)
    if (!isDots(Entry->d_name) &&
        Redirected(dirfd(Real), Entry->d_name, Use::Read).isInOverlay())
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
