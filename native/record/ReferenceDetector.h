// The plain way to find changes: print the whole module before and after every
// step. It uses only LLVM's public interface and printer, and assumes nothing
// about what a pass may touch. The fast detector is checked against it.
#pragma once

#include "record/ChangeDetector.h"
#include "record/MachineDeltaBuilder.h"
#include "record/Positions.h"

namespace px {

class PrintedModule;

class ReferenceDetector final : public ChangeDetector {
public:
  explicit ReferenceDetector(const Context &C)
      : C(C), Ids(C.Writer.Ids), Machine(C.M, C.MMI, C.Writer) {}

  void checkModule(uint32_t Clock) override;
  void beforeStep(const Step &S, uint32_t Clock) override;
  void afterStep(const Step &S, uint32_t Clock) override {
    beforeStep(S, Clock);
  }

private:
  /// A function at the last check: a hash of its text with LLVM's numbers for
  /// its own values, and the record of each of those values.
  struct FunctionRecord {
    uint64_t Text = 0;
    std::vector<ValueRecord> Locals;
  };

  std::vector<llvm::GlobalValue *> updateGlobalList();
  void identifyLocals(llvm::Function &F, PrintedModule &Printed);
  void describe(llvm::GlobalValue &G, PrintedModule &Printed);
  void describeIR(PrintedModule &Printed);

  const Context C;
  Identities &Ids;
  MachineDeltaBuilder Machine;
  /// The hash of the module's text, and its values' positions, at the last
  /// check.
  std::optional<uint64_t> LastTextHash;
  Positions LastPositions;
  llvm::DenseMap<uint32_t, FunctionRecord> Functions;
};

} // namespace px
