// The only way to LLVM's non-public members outside record/fast/. These are
// reached by name, so one that LLVM renames is a compile error, and nothing
// here depends on how an object is laid out.
#pragma once

#include "llvm/ADT/SmallVector.h"

/// Defines Name(Object), a reference to that member of the object. Access is
/// not checked in an explicit instantiation.
#define PX_PRIVATE_MEMBER(Name, Class, Member, Type)                           \
  Type &Name(Class &Object);                                                   \
  template <auto Pointer> struct Name##Accessor {                              \
    friend Type &Name(Class &Object) { return Object.*Pointer; }               \
  };                                                                           \
  template struct Name##Accessor<&Class::Member>

namespace llvm {
class MachineFunctionProperties;
class Pass;
class PassBuilder;
class PipelineTuningOptions;
class PMDataManager;
} // namespace llvm

namespace px {

llvm::PipelineTuningOptions &tuningOf(llvm::PassBuilder &Builder);
llvm::SmallVectorImpl<llvm::Pass *> &passesOf(llvm::PMDataManager &Manager);
/// The pass must be a MachineFunctionPass.
llvm::MachineFunctionProperties requiredPropertiesOf(const llvm::Pass &P);

} // namespace px
