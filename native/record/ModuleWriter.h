// Writes a module's versions to the log, each as its difference from the last.
//
// A detector offers it the text of whatever may have changed, and it keeps what
// the log lacks. The nodes of one global are offered together, and are followed
// by finishGlobal(). commit() makes a version of all that has been kept.
#pragma once

#include "record/Identities.h"
#include "record/Log.h"

namespace px {

/// A piece of text: a global's own line, a block's label, or an instruction
/// below its debug records. See NodeRow in the schema.
struct Node {
  uint32_t Name = 0;
  std::string Text;
  llvm::SmallVector<uint32_t> Children;
  llvm::SmallVector<uint32_t, 4> Links;
  /// If set, used in place of fingerprintOf(Text). Like that, it must not
  /// depend on the numbers of unnamed values or of metadata nodes.
  std::optional<uint32_t> Fingerprint;
};

/// The combined hashes and sizes of a series of nodes.
struct Totals {
  Hash Text, Fingerprint;
  uint32_t Instructions = 0, Blocks = 0;

  void add(const ValueRecord &Record) {
    Text.word(Record.Text);
    Fingerprint.word(Record.Fingerprint);
  }
  void add(const Totals &Block) {
    Text.word(Block.Text.Sum);
    Fingerprint.word(Block.Fingerprint.Sum);
    Instructions += Block.Instructions;
    ++Blocks;
  }
};

class ModuleWriter {
public:
  /// A global's state as the log last described it.
  struct Global {
    /// How many other globals had been placed when this one was first placed.
    uint32_t Serial = 0;
    Kind What = Kind::Gone;
    uint32_t Name = 0;
    Totals Sum;
    /// The ids of its neighbours in the module's list, or 0.
    uint32_t Previous = 0, Next = 0;
  };

  /// Without KeepsText, only the rows of the globals are written. The first
  /// commit makes the version after Version.
  ModuleWriter(Log &Out, Identities &Ids, bool KeepsText = true,
               uint32_t Version = 0)
      : Out(Out), Ids(Ids), KeepsText(KeepsText), Version(Version) {
    // Create the head of the list.
    Globals[0];
  }

  Log &Out;
  Identities &Ids;
  const bool KeepsText;

  /// Puts a global after another, or at the front if After is 0. Returns
  /// whether that added or moved it.
  bool place(uint32_t Id, uint32_t After);
  /// Logs that a global has left the module.
  void remove(uint32_t Id);

  /// These set the name and links of a block's or an instruction's node.
  void link(const llvm::BasicBlock &Block, Node &N);
  void link(const llvm::Instruction &I, Node &N) const;

  /// Logs a node, unless Record shows that the log already has it as it is.
  void offer(const Node &N, ValueRecord &Record);
  /// Logs a global's delta, given the totals of its blocks. Returns whether its
  /// text changed.
  bool finishGlobal(const llvm::GlobalValue &G, Kind What, Totals Blocks);

  /// These log a definition if it is new or different. They return whether it
  /// replaced another text.
  bool setPreamble(llvm::StringRef Text);
  bool defineNode(uint32_t Number, llvm::StringRef Text);
  bool defineType(uint32_t Id, llvm::StringRef Text);
  bool defineComdatOf(const llvm::GlobalValue &G);
  bool isPreamble(llvm::StringRef Text) const {
    return Preamble == hashOf(Text);
  }
  bool isNodeDefinedAs(uint32_t Number, llvm::StringRef Text) const {
    return Number < NodeTexts.size() && NodeTexts[Number] == hashOf(Text);
  }
  /// Counts a change in the module's text that shows in none of the above.
  void countEdit() { ++Edits; }

  /// Makes a new version, if anything has been logged since the last commit.
  void commit();
  /// Saves or restores what it knows of the log, just after a commit.
  void transfer(Handover &State);

  /// Rises with each commit that has logged anything.
  uint32_t version() const { return Version; }
  /// Rises only when the module's text changes.
  uint32_t edits() const { return Edits; }
  /// Returns the global with an id, or null if the logged module lacks it.
  const Global *find(uint32_t Id) const;
  /// Returns the ids of the globals, in the module's order.
  std::vector<uint32_t> globalIds() const;
  uint32_t instructions() const { return Instructions; }
  uint32_t blocks() const { return Blocks; }

private:
  /// Definitions wait for the commit, so as not to come between a global's
  /// nodes.
  struct PendingDefinitions {
    std::vector<NodeRow> Rows;
    std::string Text;
  };

  bool define(PendingDefinitions &Pending, uint32_t Id, llvm::StringRef Text,
              uint64_t &Last);
  void write(PendingDefinitions &Pending, Kind What);
  void writeDelta(uint32_t Id, const Global &G);
  void writeReplacements();
  void unlink(Global &G);

  /// Entry 0 is the head of the list.
  llvm::DenseMap<uint32_t, Global> Globals;
  PendingDefinitions NewPreamble, NewNodes, NewTypes;
  std::vector<uint64_t> NodeTexts;
  llvm::DenseMap<uint32_t, uint64_t> TypeTexts;
  llvm::StringMap<uint32_t> ComdatIds;
  uint64_t Preamble = 0;
  uint32_t Version, Edits = 0, Serials = 0, Instructions = 0, Blocks = 0;
  bool HasNodes = false, HasWritten = false;
};

/// Returns the kind under which a global is logged while it is still IR.
Kind kindOf(const llvm::GlobalValue &G, const FollowedFunctions &Followed);

} // namespace px
