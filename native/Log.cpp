#include "Log.h"

using namespace llvm;

namespace px {

Log::Log(int FD) : Out(FD, /*shouldClose=*/false) {
  Out.SetBufferSize(1 << 16);
  intern("");
}

void Log::write(Frame Kind, ArrayRef<StringRef> Parts) {
  uint64_t Head[] = {static_cast<uint64_t>(Kind), 0};
  for (StringRef Part : Parts)
    Head[1] += Part.size();
  Out << bytesOf<uint64_t>(Head);
  for (StringRef Part : Parts)
    Out << Part;
}

uint32_t Log::intern(StringRef Text) {
  auto [Entry, IsNew] = Strings.try_emplace(Text, Strings.size());
  if (IsNew)
    write(Frame::String, Text);
  return Entry->second;
}

} // namespace px
