#include "observe/OutputLog.h"
#include "driver/CapturedFiles.h"

#include "llvm/Support/raw_ostream.h"

#include <cstdio>
#include <unistd.h>

namespace px {

void logOutput(StepTracker &Steps, Log &Out) {
  Steps.AfterStep.add([&Out](const Step &) {
    for (const std::string &Contents : takeWrittenFiles())
      Out.addDocument(Document::File, Contents);
    // Both standard streams go to one file.
    llvm::outs().flush();
    std::fflush(stdout);
    Out.add(OutputRow{uint64_t(lseek(STDERR_FILENO, 0, SEEK_CUR))});
  });
}

} // namespace px
