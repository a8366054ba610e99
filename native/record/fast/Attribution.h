// Decides whether an edit can be put down to the pass that has just run.
//
// The invariant: everything that is watched knows the clock's reading when it
// was last verified to be as the log has it. An edit that is found is put down
// to the last pass only if no other has run since that reading. Any other edit
// is a stray, and the run is repeated. So whatever the fast detector chooses
// to check, no edit is put down to the wrong pass. One that is undone before
// anything checks its place is not seen at all.
#pragma once

#include "record/Log.h"

namespace px {

class Attribution {
public:
  /// Strays holds the rows that earlier runs logged.
  Attribution(Log &Out, llvm::StringRef Strays);

  /// Begins a check. HasJustRun says that the pass of the last tick has yet to
  /// be given its edits.
  void startCheck(uint32_t Clock, bool HasJustRun);
  uint32_t now() const { return Now; }

  /// Tells of an edit to something that was last verified at Since.
  void noteEdit(Subject What, uint32_t Key, uint32_t Since) {
    if (Since + HasJustRun < Now)
      Out.add(StrayRow{What, Key, Since, Now});
  }

  /// What earlier runs found must be checked at this reading of the clock.
  llvm::ArrayRef<StrayRow> suspects() const { return Active; }

private:
  Log &Out;
  /// The latest first.
  std::vector<StrayRow> Waiting;
  std::vector<StrayRow> Active;
  uint32_t Now = 0;
  bool HasJustRun = false;
};

} // namespace px
