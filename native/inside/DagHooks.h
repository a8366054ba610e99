// Tells a listener what instruction selection does with each SelectionDAG. The
// hooks work as those of Hooks.h do, and do nothing while there is no listener.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace llvm {
class FunctionLoweringInfo;
class ModuleSlotTracker;
class SDNode;
class SDValue;
class SelectionDAG;
} // namespace llvm

namespace px {

/// Receives the events that the hooks see.
class DagListener {
public:
  virtual ~DagListener() = default;

  /// Called before any DAG of a function is built. Each is built in DAG.
  virtual void beginFunction(llvm::SelectionDAG &DAG,
                             llvm::FunctionLoweringInfo &Lowering) = 0;
  /// Called around each phase that combines or legalises the DAG. The name is
  /// one of those in passexplorer/analysis/dags/phases.py.
  virtual void beginPhase(llvm::StringRef Name) = 0;
  virtual void endPhase(llvm::StringRef Name) = 0;
  /// Called before the combiner has one node legalised.
  virtual void betweenRewrites() = 0;
  /// Called just before the uses of From go to To. Calls within
  /// SelectionDAG.cpp are missed.
  virtual void aboutToReplace(llvm::SDNode &From, const llvm::SDValue &To) = 0;
  /// Called when the nodes have been selected, and are about to be scheduled.
  virtual void beginScheduling() = 0;
  /// Called around the making of a node's machine instructions.
  virtual void beginEmitting(llvm::SDNode &Node) = 0;
  virtual void endEmitting() = 0;
  /// Called just before the DAG is emptied, for the next one.
  virtual void endDag() = 0;
  /// Called when FastISel has selected an instruction of IR, without a DAG.
  virtual void selectedByFastISel() = 0;
};

/// Sets the listener, or removes it if null.
void listenToDags(DagListener *Listener);

/// While Slots is not null, memory operands are printed with it, and without
/// their metadata. SDNode's printer would number the whole module for each.
void printMemoryOperandsWith(llvm::ModuleSlotTracker *Slots);

} // namespace px
