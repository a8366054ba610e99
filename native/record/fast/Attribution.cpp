#include "record/fast/Attribution.h"
#include "record/Invariant.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace px {

Attribution::Attribution(Log &Out, StringRef Strays) : Out(Out) {
  auto *Rows = reinterpret_cast<const StrayRow *>(Strays.data());
  Waiting.assign(Rows, Rows + Strays.size() / sizeof(StrayRow));
  sort(Waiting,
       [](const StrayRow &A, const StrayRow &B) { return A.First > B.First; });
}

void Attribution::startCheck(uint32_t Clock, bool JustRan) {
  PX_ASSERT(Clock >= Now, "the clock does not run back");
  Now = Clock;
  HasJustRun = JustRan;
  for (; !Waiting.empty() && Waiting.back().First <= Now; Waiting.pop_back())
    Active.push_back(Waiting.back());
  erase_if(Active, [&](const StrayRow &Row) { return Row.Last < Now; });
}

} // namespace px
