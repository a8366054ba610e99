#include "overlay/Overlay.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// A program that is built with MemorySanitizer has these.
extern "C" {
[[gnu::weak]] void __msan_scoped_disable_interceptor_checks();
[[gnu::weak]] void __msan_scoped_enable_interceptor_checks();
}

namespace px::overlay {
namespace {

constexpr int MaxWritableFolders = 8;
// These are null until the library is initialised. Allocators and sanitizers
// open files before that, when not even the string functions may be ready.
const char *Folder, *Lookups, *Writable[MaxWritableFolders];
// Whether PASSEXPLORER_STRICT is set. Then a write fails if the real one would,
// because its folder is missing or read-only.
bool IsStrict;

// This library replaces open() and stat(), so these two make system calls.
int openReal(int At, const char *Path, int Flags, mode_t Mode = 0) {
  return syscall(SYS_openat, At, Path, Flags | O_CLOEXEC, Mode);
}

bool statReal(const char *Path, struct stat &Status, int Flags = 0) {
  return !syscall(SYS_newfstatat, AT_FDCWD, Path, &Status, Flags);
}

/// Like getenv(), which this library replaces, but uses no string function.
char *findVariable(const char *Name) {
  for (char **Entry = environ; Entry && *Entry; ++Entry) {
    char *Text = *Entry;
    const char *Wanted = Name;
    for (; *Wanted && *Wanted == *Text; ++Text)
      ++Wanted;
    if (!*Wanted && *Text == '=')
      return Text + 1;
  }
  return nullptr;
}

__attribute__((constructor)) void readSettings() {
  char Name[] = "PASSEXPLORER_WRITABLE_0";
  for (const char *&Path : Writable) {
    Path = findVariable(Name);
    ++Name[sizeof Name - 2];
  }
  Lookups = findVariable("PASSEXPLORER_LOOKUPS");
  IsStrict = findVariable("PASSEXPLORER_STRICT");
  Folder = findVariable("PASSEXPLORER_OVERLAY");
}

/// Appends an entry to the list of lookups. An entry is a path, or a $ and a
/// variable's name, and ends with a zero byte.
void recordLookup(const char *Prefix, const char *Text) {
  int File = Lookups ? openReal(AT_FDCWD, Lookups, O_WRONLY | O_APPEND) : -1;
  if (File < 0)
    return;
  iovec Parts[] = {{const_cast<char *>(Prefix), std::strlen(Prefix)},
                   {const_cast<char *>(Text), std::strlen(Text) + 1}};
  syscall(SYS_writev, File, Parts, 2);
  close(File);
}

/// Sets Result to the absolute form of Path, with no links, `.` or `..` before
/// its last name. The folders need not exist. Returns false if the path is too
/// long or cannot be resolved.
bool resolve(int At, const char *Path, char (&Result)[PATH_MAX]) {
  char Existing[PATH_MAX];
  size_t End = std::strlen(Path);
  if (End >= PATH_MAX)
    return false;
  std::memcpy(Existing, Path, End + 1);
  while (End > 1 && Path[End - 1] == '/')
    --End;
  // Drop names from the end until what is left is a folder that exists.
  int Parent = -1;
  while (Parent < 0 && End) {
    for (--End; End && Path[End - 1] != '/';)
      --End;
    Existing[End] = '\0';
    Parent = openReal(At, End ? Existing : ".", O_PATH | O_DIRECTORY);
  }
  if (Parent < 0)
    return false;
  std::snprintf(Existing, sizeof Existing, "/proc/self/fd/%d", Parent);
  ssize_t Length = readlink(Existing, Result, PATH_MAX - 1);
  close(Parent);
  if (Length <= 0)
    return false;
  if (Length == 1)
    Length = 0;
  for (const char *Name = Path + End; *Name;) {
    ssize_t Size = std::strcspn(Name, "/");
    if (Size == 2 && !std::strncmp(Name, "..", 2)) {
      while (Length && Result[--Length] != '/') {
      }
    } else if (Size > 1 || (Size == 1 && *Name != '.')) {
      if (Length + Size + 2 > PATH_MAX)
        return false;
      Result[Length++] = '/';
      std::memcpy(Result + Length, Name, Size);
      Length += Size;
    }
    Name += Size + (Name[Size] == '/');
  }
  if (!Length)
    Result[Length++] = '/';
  Result[Length] = '\0';
  return true;
}

/// Returns whether Path is Parent or lies below it.
bool isInside(const char *Path, const char *Parent) {
  size_t Size = std::strlen(Parent);
  return !std::strncmp(Path, Parent, Size) &&
         (!Path[Size] || Path[Size] == '/');
}

/// Returns whether a path bypasses the overlay: it is in a writable folder, or
/// is a device or one of the kernel's files.
bool isExempt(const char *Path) {
  for (const char *Parent : Writable)
    if (Parent && isInside(Path, Parent))
      return true;
  return isInside(Path, "/proc") || isInside(Path, "/sys") ||
         (isInside(Path, "/dev") && !isInside(Path, "/dev/shm"));
}

enum class Entry { Absent, Hidden, Directory, File };

/// Returns what the overlay has at a path. A FIFO there marks a file, or a
/// whole folder, as deleted.
Entry entryAt(const char *Copy) {
  struct stat Status;
  if (!statReal(Copy, Status, AT_SYMLINK_NOFOLLOW))
    return errno == ENOTDIR ? Entry::Hidden : Entry::Absent;
  if (S_ISFIFO(Status.st_mode))
    return Entry::Hidden;
  return S_ISDIR(Status.st_mode) ? Entry::Directory : Entry::File;
}

/// Creates the folders above a path in the overlay, and removes any marks that
/// hide them or the path.
void makeRoomFor(char *Copy) {
  auto Unhide = [Copy] {
    if (entryAt(Copy) == Entry::Hidden)
      syscall(SYS_unlinkat, AT_FDCWD, Copy, 0);
  };
  for (char *At = Copy + std::strlen(Folder); *At; ++At) {
    if (*At != '/')
      continue;
    *At = '\0';
    Unhide();
    syscall(SYS_mkdirat, AT_FDCWD, Copy, 0700);
    *At = '/';
  }
  Unhide();
}

/// Copies a regular file into the overlay, or creates an empty folder for a
/// folder.
void copyIntoOverlay(const char *Real, const char *Copy) {
  struct stat Status;
  if (!statReal(Real, Status))
    return;
  if (S_ISDIR(Status.st_mode))
    syscall(SYS_mkdirat, AT_FDCWD, Copy, 0700);
  if (!S_ISREG(Status.st_mode))
    return;
  int From = openReal(AT_FDCWD, Real, O_RDONLY);
  int To = openReal(AT_FDCWD, Copy, O_WRONLY | O_CREAT, Status.st_mode | 0600);
  while (sendfile(To, From, nullptr, INT_MAX) > 0) {
  }
  close(From);
  close(To);
}

/// Returns whether a file could be made at a path that the overlay has no entry
/// for, or the real file there could be written.
bool allowsWrite(const char *Real, char *Copy) {
  auto IsWritable = [](const char *Path) {
    return !syscall(SYS_faccessat, AT_FDCWD, Path, W_OK);
  };
  char *LastSlash = std::strrchr(Copy, '/');
  *LastSlash = '\0';
  Entry ParentCopy = entryAt(Copy);
  const char *Parent = Copy + std::strlen(Folder);
  struct stat Status;
  bool IsAllowed = ParentCopy == Entry::Directory;
  if (ParentCopy != Entry::Hidden && statReal(*Parent ? Parent : "/", Status))
    IsAllowed = S_ISDIR(Status.st_mode) &&
                (IsWritable(*Parent ? Parent : "/") || IsWritable(Real));
  *LastSlash = '/';
  return IsAllowed;
}

/// While it lives, the program notices nothing of this library's work. A call
/// that succeeds must leave errno as the program set it. MemorySanitizer does
/// not see our stores, and would take our buffers for uninitialised.
class TransparentScope {
public:
  TransparentScope() {
    if (__msan_scoped_disable_interceptor_checks)
      __msan_scoped_disable_interceptor_checks();
  }
  ~TransparentScope() {
    if (__msan_scoped_enable_interceptor_checks)
      __msan_scoped_enable_interceptor_checks();
    errno = SavedErrno;
  }

private:
  int SavedErrno = errno;
};

} // namespace

bool isOverlayEmpty() {
  TransparentScope Transparent;
  // The first write creates the folder, and most compilations write nothing.
  return !Folder || entryAt(Folder) == Entry::Absent;
}

Redirected::Redirected(int At, const char *Path, Use Purpose) : Result(Path) {
  *Copy = '\0';
  if (!Folder || !Path || !*Path)
    return;
  TransparentScope Transparent;
  bool IsRead = Purpose == Use::Read || Purpose == Use::List;
  if (IsRead && !Lookups && isOverlayEmpty())
    return;
  if (!resolve(At, Path, Real))
    return;
  // A program that has changed into a folder of the overlay believes that it is
  // in the real one.
  if (isInside(Real, Folder)) {
    size_t Size = std::strlen(Folder);
    std::memmove(Real, Real + Size, std::strlen(Real + Size) + 1);
    Result = *Real ? Real : "/";
  }
  if (isExempt(Real))
    return;
  std::snprintf(Copy, sizeof Copy, "%s%s", Folder, Real);
  Entry InOverlay = entryAt(Copy);
  if (IsRead) {
    if (Purpose == Use::Read)
      recordLookup("", Real);
    // An empty path makes the call fail with ENOENT.
    if (InOverlay == Entry::Hidden)
      Result = "";
    else if (InOverlay == Entry::File ||
             (InOverlay == Entry::Directory && !isRealFolder()))
      Result = Copy;
    return;
  }
  bool HasCopy = InOverlay == Entry::File || InOverlay == Entry::Directory;
  if (IsStrict && !HasCopy && !allowsWrite(Real, Copy)) {
    // The real path gives the real error.
    if (InOverlay == Entry::Hidden)
      Result = "";
    return;
  }
  makeRoomFor(Copy);
  if (Purpose == Use::Update && InOverlay == Entry::Absent)
    copyIntoOverlay(Real, Copy);
  Result = Copy;
}

bool Redirected::isHidden() const { return Result && !*Result; }

int Redirected::openFolderOfCopies() const {
  TransparentScope Transparent;
  return *Copy ? openReal(AT_FDCWD, Copy, O_RDONLY | O_DIRECTORY) : -1;
}

bool Redirected::isRealFolder() const {
  TransparentScope Transparent;
  struct stat Status;
  return statReal(Real, Status) && S_ISDIR(Status.st_mode);
}

void Redirected::hideRealFile() const {
  TransparentScope Transparent;
  struct stat Status;
  if (isInOverlay() && statReal(Real, Status, AT_SYMLINK_NOFOLLOW))
    syscall(SYS_mknodat, AT_FDCWD, Copy, S_IFIFO | 0600, 0);
}

char *lookUpVariable(const char *Name) {
  if (Folder) {
    TransparentScope Transparent;
    recordLookup("$", Name);
  }
  return findVariable(Name);
}

} // namespace px::overlay
