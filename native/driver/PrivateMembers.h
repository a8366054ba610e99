// Gives access to LLVM's non-public members; outside record/fast/, nothing else
// does. The members are reached by name, so one that LLVM renames is a compile
// error, and nothing here depends on how an object is laid out.
#pragma once

#include "llvm/IR/PassInstrumentation.h"

/// Defines the function Name(Object), which returns a reference to a private
/// member. This works because C++ does not check access in an explicit
/// instantiation.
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
/// Returns the counter whose value the table last appended to a name to make it
/// unique.
uint32_t &lastSuffixOf(llvm::ValueSymbolTable &Table);
/// Registers a before-pass callback that runs ahead of all those registered so
/// far.
void addFirstBeforePassCallback(
    llvm::PassInstrumentationCallbacks &Callbacks,
    llvm::unique_function<void(llvm::StringRef, llvm::Any)> Callback);
/// Returns the list of passes that a legacy pass manager runs.
llvm::SmallVectorImpl<llvm::Pass *> &passesOf(llvm::PMDataManager &Manager);
/// Returns the properties that a MachineFunctionPass requires. P must be one.
llvm::MachineFunctionProperties requiredPropertiesOf(const llvm::Pass &P);

} // namespace px
