#include "record/ChangeDetector.h"
#include "record/ReferenceDetector.h"

#if PX_FAST_DETECTOR
#include "record/fast/FastDetector.h"
#endif

namespace px {

bool ChangeDetector::hasFastDetector() { return PX_FAST_DETECTOR; }

std::unique_ptr<ChangeDetector> ChangeDetector::create(const Context &C) {
#if PX_FAST_DETECTOR
  if (!C.R.UseReferenceDetector)
    return std::make_unique<FastDetector>(C);
#endif
  return std::make_unique<ReferenceDetector>(C);
}

} // namespace px
