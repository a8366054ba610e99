#include "observe/OutputLog.h"
#include "driver/CapturedFiles.h"

#include "llvm/Support/raw_ostream.h"

#include <cstdio>
#include <unistd.h>

namespace px {

/// Returns how many bytes the process has printed.
static uint64_t printedBytes() {
  // Both standard streams go to one file.
  llvm::outs().flush();
  std::fflush(stdout);
  return lseek(STDERR_FILENO, 0, SEEK_CUR);
}

void logOutput(StepTracker &Steps, Log &Out) {
  Steps.AfterStep.add([&Out](const Step &) {
    for (const std::string &Contents : takeWrittenFiles())
      Out.addDocument(Document::File, Contents);
    Out.add(OutputRow{printedBytes()});
  });
  Steps.BeforePause.add([&Out] { Out.add(PauseRow{printedBytes()}); });
  Steps.AfterPause.add([&Out] {
    takeWrittenFiles();
    Out.add(PauseRow{printedBytes()});
  });
}

} // namespace px
