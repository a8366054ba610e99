#include "driver/CapturedFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace px {

static std::vector<std::pair<std::string, std::FILE *>> Opened;

std::FILE *openAnonymousFile() {
  const char *Folder = std::getenv("TMPDIR");
  std::string Path = std::string(Folder ? Folder : P_tmpdir) + "/file-XXXXXX";
  int FD = mkstemp(Path.data());
  if (FD < 0)
    return nullptr;
  unlink(Path.c_str());
  return fdopen(FD, "w+");
}

std::vector<std::string> takeWrittenFiles() {
  std::vector<std::string> Files;
  for (auto &[Path, File] : Opened) {
    if (auto Buffer = llvm::MemoryBuffer::getOpenFile(fileno(File), Path, -1))
      Files.push_back((*Buffer)->getBuffer().str());
    std::fclose(File);
  }
  Opened.clear();
  return Files;
}

/// Returns whether Path is in the folder where a compiler may create real
/// files.
static bool isInWorkFolder(const char *Path) {
  const char *Folder = std::getenv("PASSEXPLORER_WORK");
  // Compare by hand: ASan calls mkdir() before its string functions are ready.
  for (; Folder && *Folder && *Folder == *Path; ++Path)
    ++Folder;
  return Folder && !*Folder;
}

/// Returns whether a file may be read. If PASSEXPLORER_READABLE is set, it
/// lists the only paths that may, one a line. See
/// passexplorer/engine/file_access.py.
static bool mayRead(const char *Path) {
  const char *Readable = std::getenv("PASSEXPLORER_READABLE");
  return !Readable ||
         llvm::is_contained(llvm::split(Readable, '\n'), llvm::StringRef(Path));
}

// The functions below replace those of the C library. In the Python module they
// are hidden symbols, and so affect only that module. The plugin is preloaded,
// so there they affect the whole compiler.
#define SPELL(Prefix) #Prefix
#define SYMBOL(Prefix, Name) SPELL(Prefix) Name
#define REPLACES(Name)                                                         \
  __asm__(SYMBOL(__USER_LABEL_PREFIX__, Name))                                 \
      __attribute__((visibility(PX_REPLACEMENTS_VISIBILITY)))

int openPrivately(const char *Path, int Flags) REPLACES("open");
int openPrivately(const char *Path, int Flags) {
  if (isInWorkFolder(Path))
    return openat(AT_FDCWD, Path, Flags, 0600);
  if ((Flags & O_ACCMODE) == O_RDONLY) {
    if (!mayRead(Path)) {
      errno = EACCES;
      return -1;
    }
    return openat(AT_FDCWD, Path, Flags & ~(O_CREAT | O_TRUNC));
  }
  std::FILE *File = openAnonymousFile();
  if (!File)
    return -1;
  Opened.emplace_back(Path, File);
  return dup(fileno(File));
}

int openLargePrivately(const char *Path, int Flags) REPLACES("open64");
int openLargePrivately(const char *Path, int Flags) {
  return openPrivately(Path, Flags);
}

int makeNoFolder(const char *Path) REPLACES("mkdir");
int makeNoFolder(const char *Path) {
  return isInWorkFolder(Path) ? mkdirat(AT_FDCWD, Path, 0700) : 0;
}

// Stops the view-* passes from starting a desktop viewer on the graph that they
// wrote.
int startNoProgram() REPLACES("posix_spawn");
int startNoProgram() { return EPERM; }

} // namespace px
