#include "record/fast/DefinitionTracker.h"
#include "record/Positions.h"
#include "record/fast/PrintedFields.h"

using namespace llvm;

namespace px {
namespace {

size_t sizeOf(const MDNode &Node) {
  switch (Node.getMetadataID()) {
#define HANDLE_MDNODE_LEAF(Class)                                              \
  case Metadata::Class##Kind:                                                  \
    return sizeof(Class);
#include "llvm/IR/Metadata.def"
  }
  llvm_unreachable("every node has a class");
}

/// Also hashes what the values among the fields are called.
struct NamedFieldHash : FieldHash {
  const Identities &Ids;

  void value(const Value *V) {
    address(V);
    if (const Identity *Self = Ids.find(V))
      word(Self->Name ? Self->Name : Self->Number);
  }
};

uint64_t hashType(const StructType &Type) {
  return hashOf(Type.getName()) + Type.isOpaque();
}

} // namespace

DefinitionTracker::DefinitionTracker(Module &M, ModuleWriter &Writer,
                                     LinePrinter &Printer, Attribution &Blame)
    : M(M), Writer(Writer), Ids(Writer.Ids), Printer(Printer), Blame(Blame) {
  meetAllTypes();
  if (!Writer.KeepsText)
    return;
  Ids.NodeNumbers.reserve(Printer.initialNodes().size());
  for (const MDNode *Node : Printer.initialNodes())
    watch(*Node, Ids.numberOf(*Node));
}

void DefinitionTracker::meetAllTypes() {
  // Unnamed ones are numbered in LLVM's order.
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

uint32_t DefinitionTracker::meet(const MDNode &Root) {
  uint32_t RootNumber = Ids.numberOf(Root);
  auto IsWatched = [&](uint32_t N) {
    return N < Nodes.size() && Nodes[N].Node;
  };
  if (IsWatched(RootNumber) || !Writer.KeepsText)
    return RootNumber;
  // Depth first, as LLVM numbers them.
  SmallVector<const MDNode *, 16> Work{&Root};
  while (!Work.empty()) {
    const MDNode &Node = *Work.pop_back_val();
    uint32_t Number = Ids.numberOf(Node);
    if (IsWatched(Number))
      continue;
    watch(Node, Number);
    // Expressions are printed where they are used.
    for (const MDOperand &Operand : reverse(Node.operands()))
      if (auto *Inner = dyn_cast_or_null<MDNode>(Operand.get());
          Inner && !isa<DIExpression>(Inner))
        Work.push_back(Inner);
  }
  return RootNumber;
}

uint32_t DefinitionTracker::hashFields(const WatchedNode &W) const {
  const MDNode &Node = *W.Node;
  NamedFieldHash H{{}, Ids};
  // Lines, flags and sizes are not operands, and some have setters.
  for (size_t At = 0, Size = sizeOf(Node); At < Size; At += sizeof(uint64_t)) {
    uint64_t Word;
    std::memcpy(&Word, reinterpret_cast<const char *>(&Node) + At, sizeof Word);
    H.word(Word);
  }
  for (const MDOperand &Operand : Node.operands())
    if (W.HoldsValues)
      fields::metadata(Operand.get(), H);
    else
      H.address(Operand.get());
  return H.Sum;
}

void DefinitionTracker::checkNode(uint32_t Number) {
  // One that has only just been met has no hash yet.
  if (Number >= Nodes.size() || !Nodes[Number].Node || !Nodes[Number].Fields)
    return;
  WatchedNode &W = Nodes[Number];
  if (uint32_t Now = hashFields(W) | 1; std::exchange(W.Fields, Now) != Now)
    EditedNodes.emplace_back(Number, uint32_t(W.VerifiedAt));
  W.VerifiedAt = Blame.now();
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
    // A node's operands lie before it.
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
    Sum = Sum * 3 + hashType(*Type);
  return Sum;
}

bool DefinitionTracker::checkTypes() {
  uint32_t Since = std::exchange(TypesVerifiedAt, Blame.now());
  if (hashTypes() == TypeFields)
    return false;
  // This drops those that the module no longer has.
  Types.clear();
  TypeFields = 0;
  Printer.forgetTypes();
  meetAllTypes();
  TypesEditedSince = Since;
  return true;
}

void DefinitionTracker::flushEditedNodes() {
  if (EditedNodes.empty())
    return;
  // An edit to a node that nothing leads to is no change to the module.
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
        meet(Inner);
    });
    if (Writer.defineNode(Number, Printer.definition(Node)))
      Blame.noteEdit(Subject::Metadata, Number, Since);
    NewNodes.push_back(Number);
  }
}

void DefinitionTracker::flush() {
  flushEditedNodes();
  for (uint32_t Number : NewNodes) {
    WatchedNode &W = Nodes[Number];
    W.IsUniquedLocation = isa<DILocation>(W.Node) && W.Node->isUniqued();
    W.HoldsValues = !isa<DILocation>(W.Node) &&
                    any_of(W.Node->operands(), [](const MDOperand &Operand) {
                      auto *Wrapped =
                          dyn_cast_or_null<ValueAsMetadata>(Operand.get());
                      return Wrapped && !isa<ConstantData>(Wrapped->getValue());
                    });
    W.Fields = hashFields(W) | 1;
    W.VerifiedAt = Blame.now();
    Writer.defineNode(Number, Printer.definition(*W.Node));
  }
  NewNodes.clear();

  bool HasEditedType = false;
  for (StructType *Type : std::exchange(Printer.NewTypes, {})) {
    Types.push_back(Type);
    TypeFields = TypeFields * 3 + hashType(*Type);
    HasEditedType |=
        Writer.defineType(Ids.idOf(*Type), Printer.definition(*Type));
  }
  if (auto Since = std::exchange(TypesEditedSince, {}); Since && HasEditedType)
    Blame.noteEdit(Subject::Types, 0, *Since);
}

void DefinitionTracker::reprintNodesWithValues() {
  for (auto [Number, W] : enumerate(Nodes))
    if (W.Node && any_of(W.Node->operands(), [](const MDOperand &Operand) {
          return isa_and_nonnull<ValueAsMetadata>(Operand.get());
        }))
      EditedNodes.emplace_back(Number, Blame.now());
}

} // namespace px
