// Decides whether an edit can be attributed to the pass that has just run.
//
// The invariant: every watched object stores the clock (see ChangeDetector.h)
// at which it was last verified to match the log. An edit is attributed to the
// last pass only if no other pass has run since then. Any other edit is a
// "stray": it is logged, and the run is repeated with that object checked at
// every tick. So whatever the fast detector chooses to check, no edit is
// attributed to the wrong pass. An edit that is undone before anything checks
// the object is not seen at all.
#pragma once

#include "record/Log.h"

namespace px {

/// Keeps the clock of the current check, and logs the edits that more than one
/// pass could have made.
class Attribution {
public:
  /// Strays holds the packed StrayRows that earlier attempts at this run
  /// logged.
  Attribution(Log &Out, llvm::StringRef Strays);

  /// Begins a check at Clock. PassJustRan says that the edits of the pass which
  /// ran at the last tick have not been collected yet.
  void startCheck(uint32_t Clock, bool PassJustRan);
  uint32_t now() const { return Now; }

  /// Reports an edit to an object that was last verified at the clock Since.
  /// Logs it as a stray unless only the pass that has just run can have made
  /// it.
  void noteEdit(Subject What, uint32_t Key, uint32_t Since) {
    uint32_t AttributableUntil = PassJustRan ? Since + 1 : Since;
    if (AttributableUntil < Now)
      Out.add(StrayRow{What, Key, Since, Now});
  }

  /// Returns the strays of earlier attempts that may have happened at the
  /// current clock. The detector must check the objects that they name.
  llvm::ArrayRef<StrayRow> activeStrays() const { return ActiveStrays; }

private:
  Log &Out;
  /// The strays whose range of ticks has not begun yet, the latest first.
  std::vector<StrayRow> FutureStrays;
  std::vector<StrayRow> ActiveStrays;
  uint32_t Now = 0;
  bool PassJustRan = false;
};

} // namespace px
