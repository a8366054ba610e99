// Replaces the C library's functions that take a path. Each replacement calls
// the original with the path redirected as Overlay.h describes.
#include "overlay/Overlay.h"
#include "overlay/Replace.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace px::overlay;

using Path = const char *;
constexpr int Here = AT_FDCWD;

/// Returns what open() with these flags, or fopen() with this mode, does to a
/// file.
static Use useOf(int Flags) {
  if ((Flags & O_ACCMODE) == O_RDONLY && !(Flags & (O_CREAT | O_TRUNC)))
    return Use::Read;
  bool StartsAnew = Flags & O_CREAT && Flags & O_TRUNC && !(Flags & O_EXCL);
  return StartsAnew ? Use::Replace : Use::Update;
}

static Use useOf(const char *Mode) {
  return *Mode == 'r' && !std::strchr(Mode, '+') ? Use::Read : Use::Update;
}

/// Hides the real file if the call that returned Result has removed its copy.
/// Returns Result.
static int afterRemoving(const Redirected &Old, int Result) {
  if (!Result)
    Old.hideRealFile();
  return Result;
}

/// Renames a file within the overlay. A real folder cannot be moved, so that
/// fails with EXDEV, on which programs fall back to copying.
template <typename Move>
static int moveFile(int FromAt, Path From, int ToAt, Path To, Move Call) {
  Redirected Old(FromAt, From, Use::Update);
  if (Old.isInOverlay() && Old.isRealFolder()) {
    errno = EXDEV;
    return -1;
  }
  return afterRemoving(Old, Call(Old, Redirected(ToAt, To, Use::Replace)));
}

// clang-format off
REPLACE_BOTH_SIZES(int, open, (Path P, int Flags, mode_t Mode),
  return Next(Redirected(Here, P, useOf(Flags)), Flags, Mode);)
REPLACE_BOTH_SIZES(int, openat, (int At, Path P, int Flags, mode_t Mode),
  return Next(At, Redirected(At, P, useOf(Flags)), Flags, Mode);)
REPLACE(int, __open_2, (Path P, int Flags),
  return Next(Redirected(Here, P, useOf(Flags)), Flags);)
REPLACE(int, __open64_2, (Path P, int Flags),
  return Next(Redirected(Here, P, useOf(Flags)), Flags);)
REPLACE_BOTH_SIZES(int, creat, (Path P, mode_t Mode),
  return Next(Redirected(Here, P, Use::Replace), Mode);)
REPLACE_BOTH_SIZES(void *, fopen, (Path P, const char *Mode),
  return Next(Redirected(Here, P, useOf(Mode)), Mode);)
// The C library's tmpfile() ignores TMPDIR.
REPLACE_BOTH_SIZES(FILE *, tmpfile, (),
  const char *Folder = lookUpVariable("TMPDIR");
  int File = syscall(SYS_openat, Here, Folder, O_TMPFILE | O_RDWR, 0600);
  return File < 0 ? Next() : fdopen(File, "w+");)

REPLACE_BOTH_SIZES(int, stat, (Path P, void *Status),
  return Next(Redirected(Here, P, Use::Read), Status);)
REPLACE_BOTH_SIZES(int, lstat, (Path P, void *Status),
  return Next(Redirected(Here, P, Use::Read), Status);)
REPLACE_BOTH_SIZES(int, fstatat, (int At, Path P, void *Status, int Flags),
  return Next(At, Redirected(At, P, Use::Read), Status, Flags);)
REPLACE_BOTH_SIZES(int, __xstat, (int Version, Path P, void *Status),
  return Next(Version, Redirected(Here, P, Use::Read), Status);)
REPLACE_BOTH_SIZES(int, __lxstat, (int Version, Path P, void *Status),
  return Next(Version, Redirected(Here, P, Use::Read), Status);)
REPLACE(int, statx, (int At, Path P, int Flags, unsigned Mask, void *Status),
  return Next(At, Redirected(At, P, Use::Read), Flags, Mask, Status);)
REPLACE(int, access, (Path P, int Mode),
  return Next(Redirected(Here, P, Use::Read), Mode);)
REPLACE(int, faccessat, (int At, Path P, int Mode, int Flags),
  return Next(At, Redirected(At, P, Use::Read), Mode, Flags);)
// The realpath() of an old C library cannot allocate the result.
REPLACE(char *, realpath, (Path P, char *Result),
  Redirected Actual(Here, P, Use::Read);
  char Buffer[PATH_MAX];
  if (!Next(Actual, Buffer))
    return nullptr;
  Path Resolved = Actual.isInOverlay() ? Actual.realPath() : Buffer;
  return Result ? std::strcpy(Result, Resolved) : strdup(Resolved);)
REPLACE(void *, opendir, (Path P),
  return Next(Redirected(Here, P, Use::Read));)

REPLACE(int, chdir, (Path P),
  return Next(Redirected(Here, P, Use::Read));)
REPLACE(int, posix_spawn_file_actions_addchdir_np, (void *Actions, Path P),
  return Next(Actions, Redirected(Here, P, Use::Read));)
REPLACE(int, execve, (Path P, void *Arguments, void *Variables),
  return Next(Redirected(Here, P, Use::Read), Arguments, Variables);)

REPLACE(int, mkdir, (Path P, mode_t Mode),
  return Next(Redirected(Here, P, Use::Update), Mode);)
REPLACE(int, mkdirat, (int At, Path P, mode_t Mode),
  return Next(At, Redirected(At, P, Use::Update), Mode);)
REPLACE_BOTH_SIZES(int, truncate, (Path P, off_t Size),
  return Next(Redirected(Here, P, Use::Update), Size);)
REPLACE(int, chmod, (Path P, mode_t Mode),
  return Next(Redirected(Here, P, Use::Update), Mode);)
REPLACE(int, fchmodat, (int At, Path P, mode_t Mode, int Flags),
  return Next(At, Redirected(At, P, Use::Update), Mode, Flags);)
REPLACE(int, utimensat, (int At, Path P, const void *Times, int Flags),
  return Next(At, Redirected(At, P, Use::Update), Times, Flags);)
REPLACE(int, symlink, (Path Target, Path P),
  return Next(Target, Redirected(Here, P, Use::Update));)
REPLACE(int, symlinkat, (Path Target, int At, Path P),
  return Next(Target, At, Redirected(At, P, Use::Update));)
REPLACE(int, link, (Path From, Path To),
  return Next(Redirected(Here, From, Use::Update),
              Redirected(Here, To, Use::Update));)
REPLACE(int, linkat, (int FromAt, Path From, int ToAt, Path To, int Flags),
  return Next(FromAt, Redirected(FromAt, From, Use::Update),
              ToAt, Redirected(ToAt, To, Use::Update), Flags);)

REPLACE(int, unlink, (Path P),
  Redirected Old(Here, P, Use::Update);
  return afterRemoving(Old, Next(Old));)
REPLACE(int, remove, (Path P),
  Redirected Old(Here, P, Use::Update);
  return afterRemoving(Old, Next(Old));)
REPLACE(int, rmdir, (Path P),
  Redirected Old(Here, P, Use::Update);
  return afterRemoving(Old, Next(Old));)
REPLACE(int, unlinkat, (int At, Path P, int Flags),
  Redirected Old(At, P, Use::Update);
  return afterRemoving(Old, Next(At, Old, Flags));)
REPLACE(int, rename, (Path From, Path To),
  return moveFile(Here, From, Here, To, Next);)
REPLACE(int, renameat, (int FromAt, Path From, int ToAt, Path To),
  return moveFile(FromAt, From, ToAt, To, [&](Path Old, Path New) {
    return Next(FromAt, Old, ToAt, New);
  });)
REPLACE(int, renameat2, (int FromAt, Path From, int ToAt, Path To, int Flags),
  return moveFile(FromAt, From, ToAt, To, [&](Path Old, Path New) {
    return Next(FromAt, Old, ToAt, New, Flags);
  });)
// clang-format on

char *replace_getenv(const char *Name) __asm__("getenv")
    __attribute__((visibility("default")));
char *replace_getenv(const char *Name) { return lookUpVariable(Name); }

// LLVM's time trace reads std::chrono::steady_clock, and so charges a pass for
// the time in which other programs had the core. With PASSEXPLORER_CPU_CLOCK
// set, that clock gives the thread's CPU time.
static clockid_t SteadyClock = CLOCK_MONOTONIC;

__attribute__((constructor)) static void chooseSteadyClock() {
  if (lookUpVariable("PASSEXPLORER_CPU_CLOCK"))
    SteadyClock = CLOCK_THREAD_CPUTIME_ID;
}

long long steadyNow() __asm__("_ZNSt6chrono3_V212steady_clock3nowEv")
    __attribute__((visibility("default")));
long long steadyNow() {
  timespec Now;
  clock_gettime(SteadyClock, &Now);
  return Now.tv_sec * 1'000'000'000LL + Now.tv_nsec;
}
