// Finds what a step changed by looking at the IR, since passes change it while
// claiming to preserve everything, and writes those changes to the log.
//
// Each look costs a check of the wires in the functions that the step was
// given. Only a block with a broken wire is described.
#pragma once

#include "Describer.h"
#include "MachineCode.h"

namespace llvm {
class Loop;
class MachineModuleInfo;
} // namespace llvm

namespace px {

class Changes {
public:
  /// Writes the module down as version 1, or as the next version of Earlier's,
  /// of which it must be a twin. MMI, if any, holds its machine code.
  Changes(llvm::Module &M, Log &Out, llvm::MachineModuleInfo *MMI,
          Changes *Earlier);

  /// Looks at these functions, the globals that they name, any function that
  /// lost a value, and globals that came or went.
  void scan(llvm::ArrayRef<llvm::WeakVH> Functions);
  void scanModule();
  /// A look that costs only as much as a loop's nest. True if no value anywhere
  /// was deleted or replaced, and the nest, its preheader and its exits are as
  /// they were. False also if a scan of the function would cost little more.
  bool isStillAround(const llvm::Loop &L);

  /// A CGSCC pass that deletes a function leaves it in the module, for its
  /// adaptor to erase. This counts it as deleted from the next scan on.
  void condemn(llvm::StringRef Name);

  /// Rises with each scan that logs anything.
  uint32_t version() const { return Version; }
  /// Rises only when the module's text changes.
  uint32_t edits() const { return Edits; }

  /// The size of these functions at the last scan, or of the module if there
  /// are none. Its name is that of the last function, if it has been scanned.
  Entity measure(llvm::ArrayRef<llvm::WeakVH> Functions) const;

  std::string nameOf(const llvm::Value &V) const { return Ids.nameOf(V); }

private:
  Memory *memoryOf(const llvm::Value *G) const;
  bool isPresent(const llvm::GlobalValue &G) const;
  uint64_t outline() const;
  Memory *watched(const llvm::Value *G) const;
  void glance(llvm::GlobalValue &G, Globals &Due, Globals &Named);
  bool survey(Globals &Due);
  bool typesWereRenamed();
  void reopen(llvm::GlobalValue &G, Globals &Due);
  void record(Globals &Due, bool Everything);
  bool recordMachineCode(const llvm::Function &F);
  void recordModule();
  void retire(uint32_t Id);
  void write(const Delta &D, const Entity &E);
  void writeReplacements();
  void finishScan();

  llvm::Module &M;
  Log &Out;
  llvm::MachineModuleInfo *MMI;
  std::shared_ptr<Identities> SharedIds;
  Identities &Ids;
  Printer Print;
  Definitions Metadata;
  Describer Describe;
  MachineCode DescribeMachine;

  llvm::DenseMap<uint32_t, std::unique_ptr<Memory>> Memories;
  llvm::DenseMap<const llvm::Value *, Memory *> ByAddress;
  llvm::SmallPtrSet<const llvm::GlobalValue *, 8> Condemned;
  /// The module's own node: its preamble, and its globals in order.
  Node Root;
  std::vector<llvm::StructType *> Types;
  uint64_t Outline = 0, TypeNames = 0;
  uint32_t Version = 0, Edits = 0;
  bool Wrote = false;
};

} // namespace px
