// Lists the instructions that a pass creates, replaces, moves and deletes.
//
// Protocol: construct it when every value has an identity, and call catchUp()
// each time that a detector has looked at the module again.
#pragma once

#include "inside/CallStacks.h"
#include "inside/Hooks.h"
#include "record/Identities.h"

#include <deque>

namespace px {

/// Where the numbers of unnamed values start, so that Python can tell them from
/// those of types: see FRESH in passexplorer/ir/numbers.py. The last are for
/// values that come and go between two looks of a detector.
constexpr uint32_t FreshGlobals = 1'000'000'000, FreshLocals = 2 * FreshGlobals,
                   FreshUnseen = 3 * FreshGlobals;

class EditWatcher : public HookListener {
public:
  EditWatcher(llvm::Module &M, const Identities &Ids);

  void constructed(llvm::Instruction &I) override;
  void placed(llvm::Instruction &I) override;
  void aboutToRemove(llvm::Instruction &I) override;
  void changed(llvm::Instruction &I) override;

  /// Adds the edits in these blocks that no hook told of, and notes who the
  /// new values are. The edits so far led to Version.
  void catchUp(llvm::ArrayRef<llvm::BasicBlock *> Blocks, uint32_t Version);
  /// Adds what passexplorer/probes/inside/inside_data.py reads.
  void write(llvm::json::OStream &Out);

private:
  struct Watched final : llvm::CallbackVH {
    Watched(llvm::Value &V, EditWatcher &All) : CallbackVH(&V), All(All) {}
    void deleted() override;
    void allUsesReplacedWith(llvm::Value *New) override;

    EditWatcher &All;
    unsigned Serial = 0;
    /// Its identity and its function's, once it has one.
    uint32_t Id = 0, Owner = 0;
    /// Where an instruction was last known to be. Null if it has been nowhere.
    const llvm::BasicBlock *Block = nullptr;
    bool IsInstruction = false, IsNew = true;
    std::string Spelling;
    /// For an instruction with no identity. It refers to others by serial.
    std::string Text;
  };

  struct Edit {
    llvm::StringRef Event;
    const Watched *Subject;
    unsigned Stack;
    uint32_t Owner, Version = 0;
    std::string Replacement;
  };

  Watched &watch(llvm::Value &V);
  void add(llvm::StringRef Event, const Watched &Subject, unsigned Stack,
           std::string Replacement = "");
  void notePlace(Watched &Own, llvm::Instruction &I);
  void noteText(llvm::Instruction &I);
  void noteFinishedTexts();
  std::string referenceTo(llvm::Value &V);
  std::string resolved(llvm::StringRef Text) const;

  const Identities &Ids;
  CallStacks Stacks;
  std::deque<Watched> Values;
  llvm::DenseMap<const llvm::Value *, Watched *> Living;
  /// Those that were under construction at the last hook.
  std::vector<Watched *> Unprinted;
  std::vector<Edit> Edits;
  size_t CaughtUp = 0;
};

} // namespace px
