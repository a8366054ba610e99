// Lists the instructions that a pass creates, replaces, moves, changes and
// deletes.
//
// Protocol: construct the watcher when every value has an identity, and call
// catchUp() each time that a ChangeDetector has checked the module again.
#pragma once

#include "inside/CallStacks.h"
#include "inside/Hooks.h"
#include "record/Identities.h"

#include <deque>

namespace px {

/// Where the numbers of unnamed values start, so that Python can tell them from
/// the numbers of types: see FRESH in passexplorer/ir/numbers.py. FreshUnseen
/// is for values that are created and deleted between two checks.
constexpr uint32_t FreshGlobals = 1'000'000'000, FreshLocals = 2 * FreshGlobals,
                   FreshUnseen = 3 * FreshGlobals;

/// Builds the list of edits from the hooks and from value handles.
class EditWatcher : public HookListener {
public:
  EditWatcher(llvm::Module &M, const Identities &Ids);

  void constructed(llvm::Instruction &I) override;
  void placed(llvm::Instruction &I) override;
  void aboutToRemove(llvm::Instruction &I) override;
  void changed(llvm::Instruction &I) override;

  /// Adds the edits in Blocks that no hook reported, and notes the identities
  /// of new values. Version is the version of the module that the edits so far
  /// led to.
  void catchUp(llvm::ArrayRef<llvm::BasicBlock *> Blocks, uint32_t Version);
  /// Writes the JSON attributes that passexplorer/probes/inside/inside_data.py
  /// reads.
  void write(llvm::json::OStream &Out);

private:
  /// What is known about one value. It outlives the value.
  struct WatchedValue final : llvm::CallbackVH {
    WatchedValue(llvm::Value &V, EditWatcher &Watcher)
        : CallbackVH(&V), Watcher(Watcher) {}
    void deleted() override;
    void allUsesReplacedWith(llvm::Value *New) override;

    EditWatcher &Watcher;
    /// The index in Values.
    unsigned Serial = 0;
    /// The id of the value and that of its function, or 0 until they are known.
    uint32_t Id = 0, Owner = 0;
    /// The block that an instruction was last seen in, or null if it was never
    /// in one.
    const llvm::BasicBlock *Block = nullptr;
    bool IsInstruction = false, IsNew = true;
    std::string Spelling;
    /// The text of an instruction that has no identity. It names other values
    /// by their serials.
    std::string Text;
  };

  /// One edit. Event is "created", "moved", "changed", "replaced" or "deleted".
  struct EditEvent {
    llvm::StringRef Event;
    const WatchedValue *Subject;
    unsigned Stack;
    uint32_t Owner, Version = 0;
    std::string Replacement;
  };

  WatchedValue &watch(llvm::Value &V);
  void addEvent(llvm::StringRef Event, const WatchedValue &Subject,
                unsigned Stack, std::string Replacement = "");
  void notePlace(WatchedValue &Entry, llvm::Instruction &I);
  void noteText(llvm::Instruction &I);
  void noteFinishedTexts();
  std::string referenceTo(llvm::Value &V);
  std::string withFinalNames(llvm::StringRef Text) const;

  const Identities &Ids;
  CallStacks Stacks;
  std::deque<WatchedValue> Values;
  llvm::DenseMap<const llvm::Value *, WatchedValue *> LiveValues;
  /// The instructions that were still being constructed at the last hook.
  std::vector<WatchedValue *> Unprinted;
  std::vector<EditEvent> Edits;
  size_t EditsWithVersion = 0;
};

} // namespace px
