// Tells a listener what a pass does while it runs. LLVM has no callbacks for
// that, so the linker's --wrap sends its calls of some functions through here.
// hooks.txt lists them. With no listener, a call costs one test more.
//
// --wrap misses the calls within one object file, and those that a plugin makes
// itself. So a listener must check what it was told against the IR.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Instruction;
}

namespace px {

class HookListener {
public:
  virtual ~HookListener() = default;

  /// Its constructors have not all run yet.
  virtual void constructed(llvm::Instruction &I) = 0;
  /// It has been put in a block, or moved. It may still be under construction.
  virtual void placed(llvm::Instruction &I) = 0;
  virtual void aboutToRemove(llvm::Instruction &I) = 0;
  /// instcombine has changed it in place. Other passes do not say.
  virtual void changed(llvm::Instruction &I) = 0;
  /// The pass has come to a debug counter, or to a call of a function, with
  /// this name. Caller tells one such call from another.
  virtual void reached(llvm::StringRef Place, const void *Caller) = 0;
  /// A Python pass says that this is a place to look, and what to call it.
  virtual void checkpoint(llvm::StringRef Label) = 0;
};

/// The listener is not told of what it does itself.
void listenToHooks(HookListener *Listener);
/// Runs Work with no listener.
void withoutHooks(llvm::function_ref<void()> Work);
/// Tells the listener, if there is one.
void reachCheckpoint(llvm::StringRef Label);
/// False where the linker has no --wrap.
bool hasHooks();

} // namespace px
