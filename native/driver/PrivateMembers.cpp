#include "driver/PrivateMembers.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace px {
namespace {

PX_PRIVATE_MEMBER(builderOptions, PassBuilder, PTO, PipelineTuningOptions);
PX_PRIVATE_MEMBER(builderMachine, PassBuilder, TM, TargetMachine *);
PX_PRIVATE_MEMBER(lastUnique, ValueSymbolTable, LastUnique, uint32_t);
using BeforePassList = SmallVector<unique_function<void(StringRef, Any)>, 4>;
PX_PRIVATE_MEMBER(beforePassList, PassInstrumentationCallbacks,
                  BeforeNonSkippedPassCallbacks, BeforePassList);

struct ManagerAccess : PMDataManager {
  static constexpr auto Passes = &ManagerAccess::PassVector;
};

struct MachinePassAccess : MachineFunctionPass {
  static constexpr auto Required = &MachinePassAccess::getRequiredProperties;
};

} // namespace

PipelineTuningOptions &tuningOf(PassBuilder &Builder) {
  return builderOptions(Builder);
}

TargetMachine *machineOf(PassBuilder &Builder) {
  return builderMachine(Builder);
}

uint32_t &lastSuffixOf(ValueSymbolTable &Table) { return lastUnique(Table); }

void addFirstBeforePassCallback(
    PassInstrumentationCallbacks &Callbacks,
    unique_function<void(StringRef, Any)> Callback) {
  BeforePassList &List = beforePassList(Callbacks);
  List.insert(List.begin(), std::move(Callback));
}

SmallVectorImpl<Pass *> &passesOf(PMDataManager &Manager) {
  return Manager.*ManagerAccess::Passes;
}

MachineFunctionProperties requiredPropertiesOf(const Pass &P) {
  return (static_cast<const MachineFunctionPass &>(P).*
          MachinePassAccess::Required)();
}

} // namespace px
