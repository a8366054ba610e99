#include "record/fast/Attribution.h"
#include "record/Invariant.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace px {

Attribution::Attribution(Log &Out, StringRef Strays) : Out(Out) {
  auto *Rows = reinterpret_cast<const StrayRow *>(Strays.data());
  FutureStrays.assign(Rows, Rows + Strays.size() / sizeof(StrayRow));
  sort(FutureStrays,
       [](const StrayRow &A, const StrayRow &B) { return A.First > B.First; });
}

void Attribution::startCheck(uint32_t Clock, bool AfterPass) {
  PX_ASSERT(Clock >= Now, "the clock never goes backwards");
  Now = Clock;
  PassJustRan = AfterPass;
  for (; !FutureStrays.empty() && FutureStrays.back().First <= Now;
       FutureStrays.pop_back())
    ActiveStrays.push_back(FutureStrays.back());
  erase_if(ActiveStrays, [&](const StrayRow &Row) { return Row.Last < Now; });
}

} // namespace px
