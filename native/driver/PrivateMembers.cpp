#include "driver/PrivateMembers.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace px {
namespace {

PX_PRIVATE_MEMBER(builderOptions, PassBuilder, PTO, PipelineTuningOptions);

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

SmallVectorImpl<Pass *> &passesOf(PMDataManager &Manager) {
  return Manager.*ManagerAccess::Passes;
}

MachineFunctionProperties requiredPropertiesOf(const Pass &P) {
  return (static_cast<const MachineFunctionPass &>(P).*
          MachinePassAccess::Required)();
}

} // namespace px
