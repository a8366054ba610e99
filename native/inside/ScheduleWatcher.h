// Copies each dependence graph that a scheduler has used. That is done as the
// scheduler leaves the region, so the graph has the edges that the target's
// mutations have added.
#pragma once

#include "inside/MachineStep.h"

namespace px {

class ScheduleWatcher final : public MachineStepObserver, MachineListener {
public:
  void begin(const Step &) override { addMachineListener(*this); }
  void end(const Step &) override { removeMachineListener(*this); }
  /// Writes "regions". Each has "nodes", as an instruction's number and its
  /// latency; "exit", the number of the instruction that ends the region, or 0;
  /// and "edges", as the indices of two nodes, a kind, a latency and a cause.
  /// The exit's index is the one after the last node's.
  void write(llvm::json::OStream &Answer) override;

private:
  void builtGraph(llvm::ScheduleDAGInstrs &Graph) override;
  void leavingRegion(llvm::ScheduleDAGInstrs &Graph) override;

  /// The scheduler that has built a graph for its current region, or null.
  const llvm::ScheduleDAGInstrs *Builder = nullptr;
  /// The numbers of that graph's instructions, and last that of its exit.
  std::vector<unsigned> Numbers;
  llvm::json::Array Regions;
};

} // namespace px
