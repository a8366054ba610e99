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

namespace px::overlay {
namespace {

constexpr int MostWritable = 8;
// All are null until the library is initialised. Allocators and sanitizers open
// files before that, when not even the string functions may be ready.
const char *Folder, *Lookups, *Writable[MostWritable];

// The C library's functions of these names are ours, so these ask the kernel.
int openReal(int At, const char *Path, int Flags, mode_t Mode = 0) {
  return syscall(SYS_openat, At, Path, Flags | O_CLOEXEC, Mode);
}

bool statReal(const char *Path, struct stat &Status, int Flags = 0) {
  return !syscall(SYS_newfstatat, AT_FDCWD, Path, &Status, Flags);
}

char *variable(const char *Name) {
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
    Path = variable(Name);
    ++Name[sizeof Name - 2];
  }
  Lookups = variable("PASSEXPLORER_LOOKUPS");
  Folder = variable("PASSEXPLORER_OVERLAY");
}

/// An entry is a path, or a $ and a variable's name, and ends with a zero byte.
void listLookup(const char *Prefix, const char *Text) {
  int File = Lookups ? openReal(AT_FDCWD, Lookups, O_WRONLY | O_APPEND) : -1;
  if (File < 0)
    return;
  iovec Parts[] = {{const_cast<char *>(Prefix), std::strlen(Prefix)},
                   {const_cast<char *>(Text), std::strlen(Text) + 1}};
  syscall(SYS_writev, File, Parts, 2);
  close(File);
}

/// Makes Path absolute, with no links or dots before its last name, in Result.
/// The folders need not exist. Returns false if the path is too long.
bool resolve(int At, const char *Path, char (&Result)[PATH_MAX]) {
  char Known[PATH_MAX];
  size_t End = std::strlen(Path);
  if (End >= PATH_MAX)
    return false;
  std::memcpy(Known, Path, End + 1);
  while (End > 1 && Path[End - 1] == '/')
    --End;
  // Drop names from the end until what is left is a folder that exists.
  int Parent = -1;
  while (Parent < 0 && End) {
    for (--End; End && Path[End - 1] != '/';)
      --End;
    Known[End] = '\0';
    Parent = openReal(At, End ? Known : ".", O_PATH | O_DIRECTORY);
  }
  if (Parent < 0)
    return false;
  std::snprintf(Known, sizeof Known, "/proc/self/fd/%d", Parent);
  ssize_t Length = readlink(Known, Result, PATH_MAX - 1);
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

bool isInside(const char *Path, const char *Parent) {
  size_t Size = std::strlen(Parent);
  return !std::strncmp(Path, Parent, Size) &&
         (!Path[Size] || Path[Size] == '/');
}

/// Whether a path is written for real, or is a device or the kernel's own.
bool isExempt(const char *Path) {
  for (const char *Parent : Writable)
    if (Parent && isInside(Path, Parent))
      return true;
  return isInside(Path, "/proc") || isInside(Path, "/sys") ||
         (isInside(Path, "/dev") && !isInside(Path, "/dev/shm"));
}

enum class Entry { Absent, Hidden, Directory, File };

/// What the overlay has at a path. A FIFO hides a file, or a whole folder.
Entry entryAt(const char *Copy) {
  struct stat Status;
  if (!statReal(Copy, Status, AT_SYMLINK_NOFOLLOW))
    return errno == ENOTDIR ? Entry::Hidden : Entry::Absent;
  if (S_ISFIFO(Status.st_mode))
    return Entry::Hidden;
  return S_ISDIR(Status.st_mode) ? Entry::Directory : Entry::File;
}

/// Makes the folders above a path of the overlay, and frees its name.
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

/// A call that succeeds must find errno as the program left it.
struct KeepsErrno {
  int Before = errno;
  ~KeepsErrno() { errno = Before; }
};

} // namespace

bool isEmpty() {
  KeepsErrno Kept;
  // The folder is made by the first write, and most compiles make none.
  return !Folder || entryAt(Folder) == Entry::Absent;
}

Redirected::Redirected(int At, const char *Path, Use Purpose) : Result(Path) {
  *Copy = '\0';
  if (!Folder || !Path || !*Path)
    return;
  KeepsErrno Kept;
  bool IsRead = Purpose == Use::Read;
  if (IsRead && !Lookups && isEmpty())
    return;
  if (!resolve(At, Path, Real))
    return;
  // A program that has gone into one of the overlay's folders is in the real
  // one as far as it knows.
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
    listLookup("", Real);
    // No file has the empty name.
    if (InOverlay == Entry::Hidden)
      Result = "";
    else if (InOverlay == Entry::File ||
             (InOverlay == Entry::Directory && !isRealFolder()))
      Result = Copy;
    return;
  }
  makeRoomFor(Copy);
  if (Purpose == Use::Update && InOverlay == Entry::Absent)
    copyIntoOverlay(Real, Copy);
  Result = Copy;
}

bool Redirected::isHidden() const { return Result && !*Result; }

int Redirected::openFolderOfCopies() const {
  KeepsErrno Kept;
  return *Copy ? openReal(AT_FDCWD, Copy, O_RDONLY | O_DIRECTORY) : -1;
}

bool Redirected::isRealFolder() const {
  KeepsErrno Kept;
  struct stat Status;
  return statReal(Real, Status) && S_ISDIR(Status.st_mode);
}

void Redirected::hideRealFile() const {
  KeepsErrno Kept;
  struct stat Status;
  if (isInOverlay() && statReal(Real, Status, AT_SYMLINK_NOFOLLOW))
    syscall(SYS_mknodat, AT_FDCWD, Copy, S_IFIFO | 0600, 0);
}

char *lookUpVariable(const char *Name) {
  if (Folder) {
    KeepsErrno Kept;
    listLookup("$", Name);
  }
  return variable(Name);
}

} // namespace px::overlay
