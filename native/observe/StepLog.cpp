#include "observe/StepLog.h"

#include "llvm/IR/Function.h"

using namespace llvm;

namespace px {

void logSteps(StepTracker &Steps, Log &Out) {
  Steps.BeforeStep.add([&Out](const Step &S) {
    Out.add(BeginRow{Out.internLasting(S.Name), Out.internLasting(S.ClassName),
                     S.Level});
  });
  Steps.AfterStep.add([&Out](const Step &S) {
    Hash Signature{hashOf(S.ClassName) + S.ClaimsChange};
    for (const Value *F : S.Functions)
      Signature.word(F ? hashOf(F->getName()) : 0);
    Out.add(
        EndRow{S.Ordinal, S.IsSkipped, S.IsOptional, uint32_t(Signature.Sum)});
  });
}

} // namespace px
