// Numbers the nodes of a function's SelectionDAGs, and prints them as a build
// of LLVM with assertions does.
//
// An address is no identity, because a deleted node's memory goes to the next
// one, and LLVM does not report every deletion. It does report every creation,
// so that is when an address gets its new number.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/CodeGen/SelectionDAG.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Support/JSON.h"

namespace px {

/// The text of one node, in pieces.
struct NodeText {
  std::string Types, Opcode, Details;
  std::vector<std::string> Operands;
  /// Its index among the locations that DagNodes writes, or -1.
  int Location = -1;

  bool operator==(const NodeText &Other) const;
};

class DagNodes {
public:
  DagNodes(const llvm::SelectionDAG &DAG, const llvm::Function &F);

  /// Gives a new node the next number, and returns that. No number is used
  /// twice in a function.
  unsigned add(const llvm::SDNode &Node);
  unsigned numberOf(const llvm::SDNode &Node) const {
    return Numbers.lookup(&Node);
  }
  /// Returns whether a node has a line of its own. Constants, registers and the
  /// like have none, and are written where they are used.
  static bool hasLine(const llvm::SDNode &Node);

  /// Returns a hash of all that a rewrite can change in a node's text.
  uint64_t hashOf(const llvm::SDNode &Node) const;
  NodeText textOf(const llvm::SDNode &Node);
  /// Returns how a value is written as an operand.
  std::string operandText(const llvm::SDValue &Value);

  /// Writes the JSON attribute "locations". Each has its file's name, folder
  /// and MD5 digest, its function's name, its line and column, and the index of
  /// the earlier location at which it was inlined, or -1.
  void writeLocations(llvm::json::OStream &Out) const;

private:
  std::string detailsOf(const llvm::SDNode &Node);
  int indexOf(const llvm::DILocation *Location);

  const llvm::SelectionDAG &DAG;
  llvm::ModuleSlotTracker Slots;
  llvm::DenseMap<const llvm::SDNode *, unsigned> Numbers;
  unsigned NextNumber = 0;
  llvm::DenseMap<const llvm::DILocation *, int> LocationIndices;
  llvm::json::Array Locations;
};

/// Returns text that JSON can hold. If it is not UTF-8, it is escaped as in IR.
std::string validText(llvm::StringRef Text);

} // namespace px
