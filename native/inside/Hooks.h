// Tells a listener what a pass does while it runs. LLVM has no callbacks for
// that, so the linker's --wrap option redirects calls of the functions in
// hooks.txt through Hooks.cpp. With no listener, each such call costs one extra
// test.
//
// --wrap misses calls within one object file, and calls that a plugin makes. So
// a listener must check what it was told against the IR.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Instruction;
}

namespace px {

/// Receives the events that the hooks see.
class HookListener {
public:
  virtual ~HookListener() = default;

  /// Called when I is created, before the constructors of its subclasses have
  /// run.
  virtual void constructed(llvm::Instruction &I) = 0;
  /// Called when I has been inserted in a block, or moved. It may still be
  /// under construction.
  virtual void placed(llvm::Instruction &I) = 0;
  /// Called just before I is taken out of its block.
  virtual void aboutToRemove(llvm::Instruction &I) = 0;
  /// Called when instcombine has modified I in place. Other passes do not
  /// report this.
  virtual void changed(llvm::Instruction &I) = 0;
  /// Called when the pass reaches the debug counter, or calls the function,
  /// named Place. Caller is the address of the call, or null for a counter.
  virtual void reached(llvm::StringRef Place, const void *Caller) = 0;
  /// Called when a Python pass asks for a snapshot with this label.
  virtual void checkpoint(llvm::StringRef Label) = 0;
};

/// Sets the listener, or removes it if null. A listener is not told about its
/// own actions.
void listenToHooks(HookListener *Listener);
/// Runs Work without telling the listener about it.
void withoutHooks(llvm::function_ref<void()> Work);
/// Reports a checkpoint to the listener, if there is one.
void reachCheckpoint(llvm::StringRef Label);
/// Returns whether this build has the hooks, which need a linker with --wrap.
bool hasHooks();

} // namespace px
