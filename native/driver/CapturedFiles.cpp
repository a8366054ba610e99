#include "driver/CapturedFiles.h"

#include "llvm/Support/MemoryBuffer.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <unistd.h>

namespace px {

static std::vector<std::pair<std::string, std::FILE *>> Opened;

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

// Hidden, so that these stand in for the C library's within this module alone.
#define SPELL(Prefix) #Prefix
#define SYMBOL(Prefix, Name) SPELL(Prefix) Name
#define REPLACES(Name)                                                         \
  __asm__(SYMBOL(__USER_LABEL_PREFIX__, Name))                                 \
      __attribute__((visibility("hidden")))

int openPrivately(const char *Path, int Flags) REPLACES("open");
int openPrivately(const char *Path, int Flags) {
  if ((Flags & O_ACCMODE) == O_RDONLY)
    return openat(AT_FDCWD, Path, Flags & ~(O_CREAT | O_TRUNC));
  std::FILE *File = std::tmpfile();
  if (!File)
    return -1;
  Opened.emplace_back(Path, File);
  return dup(fileno(File));
}

int makeNoFolder() REPLACES("mkdir");
int makeNoFolder() { return 0; }

// The view-* passes start a desktop viewer on the graph that they wrote.
int startNoProgram() REPLACES("posix_spawn");
int startNoProgram() { return EPERM; }

} // namespace px
