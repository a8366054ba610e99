#include "record/fast/DefinitionTracker.h"
#include "record/Positions.h"
#include "record/fast/PrintedFields.h"

using namespace llvm;

namespace px {
namespace {

/// Returns the size in bytes of the node's most derived class.
size_t sizeOf(const MDNode &Node) {
  switch (Node.getMetadataID()) {
#define HANDLE_MDNODE_LEAF(Class)                                              \
  case Metadata::Class##Kind:                                                  \
    return sizeof(Class);
#include "llvm/IR/Metadata.def"
  }
  llvm_unreachable("every node has a class");
}

/// A FieldHash that also hashes the name or number of each value that it is
/// given.
struct NamedFieldHash : FieldHash {
  const Identities &Ids;

  void value(const Value *V) {
    address(V);
    if (const Identity *Ident = Ids.find(V))
      word(Ident->Name ? Ident->Name : Ident->Number);
  }
};

/// Hashes the two things about a struct type that can change: its name, and
/// whether it has a body.
uint64_t hashStructType(const StructType &Type) {
  return hashOf(Type.getName()) + Type.isOpaque();
}

} // namespace

DefinitionTracker::DefinitionTracker(Module &M, ModuleWriter &Writer,
                                     LinePrinter &Printer,
                                     Attribution &Attributor)
    : M(M), Writer(Writer), Ids(Writer.Ids), Printer(Printer),
      Attributor(Attributor) {
  registerAllTypes();
  if (!Writer.KeepsText)
    return;
  Ids.NodeNumbers.reserve(Printer.initialNodes().size());
  for (const MDNode *Node : Printer.initialNodes()) {
    uint32_t Number = Ids.numberOf(*Node);
    // If only some functions are followed, a node is watched once they use it.
    if (Ids.Followed.includesAll())
      watch(*Node, Number);
  }
}

/// Queues all the module's struct types to be defined by the next flush().
void DefinitionTracker::registerAllTypes() {
  // Unnamed types must be numbered in the order in which LLVM prints them.
  std::vector<StructType *> Printed = printedTypes(M);
  for (StructType *Type : Printed)
    if (!Type->hasName())
      Ids.numberOf(*Type);
  for (StructType *Type : Printed)
    Printer.noteType(Type);
}

void DefinitionTracker::watch(const MDNode &Node, uint32_t Number) {
  if (Number >= Nodes.size())
    Nodes.resize(Number + 1);
  Nodes[Number] = {};
  Nodes[Number].Node = &Node;
  NewNodes.push_back(Number);
}

uint32_t DefinitionTracker::registerNode(const MDNode &Root) {
  uint32_t RootNumber = Ids.numberOf(Root);
  auto IsWatched = [&](uint32_t N) {
    return N < Nodes.size() && Nodes[N].Node;
  };
  if (IsWatched(RootNumber) || !Writer.KeepsText)
    return RootNumber;
  // Visit the nodes depth first, which is the order in which LLVM numbers them.
  SmallVector<const MDNode *, 16> Work{&Root};
  while (!Work.empty()) {
    const MDNode &Node = *Work.pop_back_val();
    uint32_t Number = Ids.numberOf(Node);
    if (IsWatched(Number))
      continue;
    watch(Node, Number);
    // A DIExpression is printed inline, so it has no definition.
    for (const MDOperand &Operand : reverse(Node.operands()))
      if (auto *Inner = dyn_cast_or_null<MDNode>(Operand.get());
          Inner && !isa<DIExpression>(Inner))
        Work.push_back(Inner);
  }
  return RootNumber;
}

/// Hashes the bytes of a node's object, and its operands.
uint32_t DefinitionTracker::hashFields(const WatchedNode &Watched) const {
  const MDNode &Node = *Watched.Node;
  NamedFieldHash H{{}, Ids};
  // Lines, flags and sizes are not operands, and some have setters.
  for (size_t Offset = 0, Size = sizeOf(Node); Offset < Size;
       Offset += sizeof(uint64_t)) {
    uint64_t Word;
    std::memcpy(&Word, reinterpret_cast<const char *>(&Node) + Offset,
                sizeof Word);
    H.word(Word);
  }
  for (const MDOperand &Operand : Node.operands())
    if (Watched.HoldsValues)
      fields::metadata(Operand.get(), H);
    else
      H.address(Operand.get());
  return H.Sum;
}

void DefinitionTracker::checkNode(uint32_t Number) {
  // A node that has not been flushed yet has no hash to compare with.
  if (Number >= Nodes.size() || !Nodes[Number].Node || !Nodes[Number].Fields)
    return;
  WatchedNode &Watched = Nodes[Number];
  if (uint32_t NewHash = hashFields(Watched) | 1;
      std::exchange(Watched.Fields, NewHash) != NewHash)
    EditedNodes.emplace_back(Number, uint32_t(Watched.VerifiedAt));
  Watched.VerifiedAt = Attributor.now();
}

void DefinitionTracker::checkNode(const MDNode *Node) {
  if (auto Entry = Ids.NodeNumbers.find(Node); Entry != Ids.NodeNumbers.end())
    checkNode(Entry->second);
}

void DefinitionTracker::checkAllNodes(bool WithLocations) {
  auto IsWanted = [&](uint32_t Number) {
    return Number < Nodes.size() && Nodes[Number].Node &&
           (WithLocations || !Nodes[Number].IsUniquedLocation);
  };
  for (uint32_t Number = 0; Number < Nodes.size(); ++Number) {
    // Prefetch a later node, and its operands, which lie before it in memory.
    if (IsWanted(Number + 16)) {
      auto *Ahead = reinterpret_cast<const char *>(Nodes[Number + 16].Node);
      __builtin_prefetch(Ahead);
      __builtin_prefetch(Ahead - 64);
    }
    if (IsWanted(Number))
      checkNode(Number);
  }
}

uint64_t DefinitionTracker::hashTypes() const {
  uint64_t Sum = 0;
  for (StructType *Type : Types)
    Sum = Sum * 3 + hashStructType(*Type);
  return Sum;
}

bool DefinitionTracker::checkTypes() {
  uint32_t Since = std::exchange(TypesVerifiedAt, Attributor.now());
  if (hashTypes() == TypesHash)
    return false;
  // Starting afresh drops the types that the module no longer has.
  Types.clear();
  TypesHash = 0;
  Printer.forgetTypes();
  registerAllTypes();
  TypesEditedSince = Since;
  return true;
}

/// Logs the new definitions of the nodes that were edited in place, and stops
/// watching those that the module no longer refers to.
void DefinitionTracker::flushEditedNodes() {
  if (EditedNodes.empty())
    return;
  // An edit to an unreachable node does not change the module's text.
  DenseSet<const MDNode *> Live(from_range, printedNodes(M));
  for (auto [Number, Since] : std::exchange(EditedNodes, {})) {
    if (!Nodes[Number].Node)
      continue;
    const MDNode &Node = *Nodes[Number].Node;
    if (!Live.contains(&Node)) {
      Nodes[Number] = {};
      Ids.NodeNumbers.erase(&Node);
      continue;
    }
    forEachOperandNode(Node, [&](const MDNode &Inner) {
      if (!isa<DIExpression>(Inner))
        registerNode(Inner);
    });
    if (Writer.defineNode(Number, Printer.definition(Node)))
      Attributor.noteEdit(Subject::Metadata, Number, Since);
    NewNodes.push_back(Number);
  }
}

void DefinitionTracker::flush() {
  flushEditedNodes();
  for (uint32_t Number : NewNodes) {
    WatchedNode &Watched = Nodes[Number];
    Watched.IsUniquedLocation =
        isa<DILocation>(Watched.Node) && Watched.Node->isUniqued();
    Watched.HoldsValues =
        !isa<DILocation>(Watched.Node) &&
        any_of(Watched.Node->operands(), [](const MDOperand &Operand) {
          auto *Wrapped = dyn_cast_or_null<ValueAsMetadata>(Operand.get());
          return Wrapped && !isa<ConstantData>(Wrapped->getValue());
        });
    Watched.Fields = hashFields(Watched) | 1;
    Watched.VerifiedAt = Attributor.now();
    Writer.defineNode(Number, Printer.definition(*Watched.Node));
  }
  NewNodes.clear();

  bool HasEditedType = false;
  for (StructType *Type : std::exchange(Printer.NewTypes, {})) {
    Types.push_back(Type);
    TypesHash = TypesHash * 3 + hashStructType(*Type);
    HasEditedType |=
        Writer.defineType(Ids.idOf(*Type), Printer.definition(*Type));
  }
  if (auto Since = std::exchange(TypesEditedSince, {}); Since && HasEditedType)
    Attributor.noteEdit(Subject::Types, 0, *Since);
}

void DefinitionTracker::reprintNodesWithValues() {
  for (auto [Number, Watched] : enumerate(Nodes))
    if (Watched.Node &&
        any_of(Watched.Node->operands(), [](const MDOperand &Operand) {
          return isa_and_nonnull<ValueAsMetadata>(Operand.get());
        }))
      EditedNodes.emplace_back(Number, Attributor.now());
}

} // namespace px
