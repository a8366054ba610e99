// The only way to LLVM's non-public members outside record/fast/. These are
// reached by name, so one that LLVM renames is a compile error, and nothing
// here depends on how an object is laid out.
#pragma once

#include "llvm/IR/PassInstrumentation.h"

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
class TargetMachine;
class ValueSymbolTable;
} // namespace llvm

namespace px {

llvm::PipelineTuningOptions &tuningOf(llvm::PassBuilder &Builder);
llvm::TargetMachine *machineOf(llvm::PassBuilder &Builder);
/// The number that the table last added to a name, to make it unique.
uint32_t &lastSuffixOf(llvm::ValueSymbolTable &Table);
/// Registers a callback ahead of those that are there.
void addFirstBeforePassCallback(
    llvm::PassInstrumentationCallbacks &Callbacks,
    llvm::unique_function<void(llvm::StringRef, llvm::Any)> Callback);
llvm::SmallVectorImpl<llvm::Pass *> &passesOf(llvm::PMDataManager &Manager);
/// The pass must be a MachineFunctionPass.
llvm::MachineFunctionProperties requiredPropertiesOf(const llvm::Pass &P);

} // namespace px
