// Carries identities and numbers from a module to one that a linker has made
// of it: the same module read from its object file, a part of it, or a merge
// of it with others. The two may be in different processes.
//
// A symbol that other modules can see is found by its name. A local symbol may
// have been given a suffix, and another module's may have its name, so it must
// also have the same shape (a hash of its contents). The values in a function
// keep their identities only if the function's shape is the same. Whatever is
// not found counts as deleted, and the rest as new. So a wrong guess cannot
// make the recorded text wrong.
#pragma once

#include "record/Handover.h"
#include "record/Identities.h"

namespace px {

class CarriedIdentities {
public:
  CarriedIdentities() = default;
  /// Notes the identities and numbers of everything in M.
  CarriedIdentities(llvm::Module &M, const Identities &Ids);

  /// Gives what it finds in M the identity or number that was noted for it.
  void applyTo(llvm::Module &M, Identities &Ids) const;
  void transfer(Handover &State) {
    State.transfer(Globals, Nodes, NamedNodes, NamedTypes, UnnamedTypes);
  }

private:
  /// Stands for an operand that is no node, or for a node that has no number.
  static constexpr uint32_t NoNode = UINT32_MAX;

  struct Global {
    std::string Name;
    ValueRecord Self;
    uint32_t InnerSeries = 0;
    bool IsLocal = false;
    uint64_t Shape = 0;
    std::vector<ValueRecord> Locals;
    /// The numbers of the metadata nodes that it refers to, in order.
    std::vector<uint32_t> Nodes;

    void transfer(Handover &State) {
      State.transfer(Name, Self, InnerSeries, IsLocal, Shape, Locals, Nodes);
    }
  };

  struct Node {
    uint64_t Shape = 0;
    std::vector<uint32_t> Operands;

    void transfer(Handover &State) { State.transfer(Shape, Operands); }
  };

  class NodePairing;

  std::vector<llvm::GlobalValue *> findGlobals(llvm::Module &M) const;
  void applyToTypes(llvm::Module &M, Identities &Ids) const;

  std::vector<Global> Globals;
  llvm::DenseMap<uint32_t, Node> Nodes;
  /// The numbers of the operands of the module's named metadata.
  std::vector<uint32_t> NamedNodes;
  llvm::StringMap<Identities::TypeRecord> NamedTypes;
  std::vector<Identities::TypeRecord> UnnamedTypes;
};

} // namespace px
