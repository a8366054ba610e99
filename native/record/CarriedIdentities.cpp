#include "record/CarriedIdentities.h"
#include "record/Hash.h"
#include "record/Positions.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace px {

/// Adds to a hash what a constant holds, if it is a number or a string.
static void addContents(const Value *V, Hash &Shape) {
  if (auto *Number = dyn_cast<ConstantInt>(V))
    Shape.word(Number->getValue().getRawData()[0]);
  else if (auto *Data = dyn_cast<ConstantDataSequential>(V))
    Shape.word(hashOf(Data->getRawDataValues()));
}

/// Hashes the things about a global that reading or merging leaves alone.
static uint64_t shapeOf(const GlobalValue &G) {
  Hash Shape;
  Shape.word(G.getValueID());
  if (auto *Variable = dyn_cast<GlobalVariable>(&G);
      Variable && Variable->hasInitializer())
    addContents(Variable->getInitializer(), Shape);
  auto *F = dyn_cast<Function>(&G);
  if (!F)
    return Shape.Sum;
  Shape.word(F->arg_size());
  if (const DISubprogram *Subprogram = F->getSubprogram())
    Shape.word(hashOf(Subprogram->getFilename()) + Subprogram->getLine());
  for (const Instruction &I : instructions(*F)) {
    Shape.word(I.getOpcode());
    for (const Value *Operand : I.operand_values())
      addContents(Operand, Shape);
  }
  return Shape.Sum;
}

/// Hashes a node's class, place and strings, but not the nodes that it holds.
static uint64_t shapeOf(const MDNode &Node) {
  Hash Shape;
  Shape.word(Node.getMetadataID());
  Shape.word(Node.getNumOperands());
  if (auto *Place = dyn_cast<DILocation>(&Node))
    Shape.word(uint64_t(Place->getLine()) << 32 | Place->getColumn());
  for (const Metadata *Operand : Node.operands())
    if (auto *Text = dyn_cast_or_null<MDString>(Operand))
      Shape.word(hashOf(Text->getString()));
    else if (auto *Wrapped = dyn_cast_or_null<ConstantAsMetadata>(Operand))
      addContents(Wrapped->getValue(), Shape);
  return Shape.Sum;
}

/// Returns the metadata nodes that a global's text refers to, in order.
static std::vector<const MDNode *> nodesUsedBy(const GlobalValue &G) {
  std::vector<const MDNode *> Used;
  auto AddAttachments = [&](const auto &Holder) {
    SmallVector<std::pair<unsigned, MDNode *>> Attachments;
    Holder.getAllMetadata(Attachments);
    append_range(Used, make_second_range(Attachments));
  };
  if (auto *Object = dyn_cast<GlobalObject>(&G))
    AddAttachments(*Object);
  auto *F = dyn_cast<Function>(&G);
  if (!F)
    return Used;
  for (const Instruction &I : instructions(*F)) {
    AddAttachments(I);
    for (const Value *Operand : I.operand_values())
      if (auto *Wrapped = dyn_cast<MetadataAsValue>(Operand))
        Used.push_back(dyn_cast<MDNode>(Wrapped->getMetadata()));
    for (const DbgRecord &Record : I.getDbgRecordRange()) {
      Used.push_back(Record.getDebugLoc().getAsMDNode());
      if (auto *Variable = dyn_cast<DbgVariableRecord>(&Record))
        Used.push_back(Variable->getRawVariable());
    }
  }
  return Used;
}

CarriedIdentities::CarriedIdentities(Module &M, const Identities &Ids) {
  auto RecordOf = [&](const Value &V) {
    const Identity *Ident = Ids.find(&V);
    return Ident ? ValueRecord(*Ident) : ValueRecord();
  };
  auto NumberOf = [&](const Metadata *Operand) {
    return Ids.NodeNumbers.lookup_or(dyn_cast_or_null<MDNode>(Operand), NoNode);
  };
  for (GlobalValue &G : globalsInOrder(M)) {
    const Identity *Ident = Ids.find(&G);
    if (!Ident)
      continue;
    Global &Noted = Globals.emplace_back();
    Noted.Name = G.getName();
    Noted.Self = *Ident;
    Noted.InnerSeries = Ident->InnerSeries;
    Noted.IsLocal = G.hasLocalLinkage() || !G.hasName();
    Noted.Shape = shapeOf(G);
    append_range(Noted.Nodes, map_range(nodesUsedBy(G), NumberOf));
    if (auto *F = dyn_cast<Function>(&G))
      forEachLocal(*F, [&](Value &V) { Noted.Locals.push_back(RecordOf(V)); });
  }
  for (const MDNode *Printed : printedNodes(M)) {
    if (NumberOf(Printed) == NoNode)
      continue;
    Node &Noted = Nodes[NumberOf(Printed)];
    Noted.Shape = shapeOf(*Printed);
    append_range(Noted.Operands, map_range(Printed->operands(), NumberOf));
  }
  for (const NamedMDNode &List : M.named_metadata())
    append_range(NamedNodes, map_range(List.operands(), NumberOf));
  for (StructType *Type : printedTypes(M))
    if (Type->hasName())
      NamedTypes[Type->getName()] = Ids.Types.lookup(Type);
    else
      UnnamedTypes.push_back(Ids.Types.lookup(Type));
}

/// Gives nodes the numbers of those that were in their places. No number goes
/// to two nodes.
class CarriedIdentities::NodePairing {
public:
  NodePairing(const DenseMap<uint32_t, Node> &Noted, Identities &Ids)
      : Noted(Noted), Ids(Ids) {}

  /// Pairs a node with a number if they have one shape, and then likewise the
  /// nodes that they hold.
  void pair(uint32_t RootNumber, const Metadata *Root) {
    SmallVector<std::pair<uint32_t, const Metadata *>> Work{{RootNumber, Root}};
    while (!Work.empty()) {
      auto [Number, Operand] = Work.pop_back_val();
      auto *New = dyn_cast_or_null<MDNode>(Operand);
      if (!New || Number == NoNode || Taken.contains(Number) ||
          Ids.NodeNumbers.contains(New))
        continue;
      auto Old = Noted.find(Number);
      if (Old == Noted.end() || Old->second.Shape != shapeOf(*New))
        continue;
      Taken.insert(Number);
      Ids.NodeNumbers[New] = Number;
      for (auto [Held, NewHeld] : zip(Old->second.Operands, New->operands()))
        Work.emplace_back(Held, NewHeld.get());
    }
  }

private:
  const DenseMap<uint32_t, Node> &Noted;
  Identities &Ids;
  DenseSet<uint32_t> Taken;
};

/// Returns a name without what merging or promotion would have added to it, if
/// it ends so: ".7" or ".llvm.123".
static StringRef withoutSuffix(StringRef Name) {
  StringRef Stem = Name.rtrim("0123456789");
  if (Stem.consume_back(".llvm.") || Stem.consume_back("."))
    return Stem;
  return Name;
}

/// Returns, for each noted global, the one that M has for it, or null.
std::vector<GlobalValue *> CarriedIdentities::findGlobals(Module &M) const {
  std::vector<GlobalValue *> Counterparts(Globals.size());
  DenseSet<GlobalValue *> Taken;
  for (auto [Old, Counterpart] : zip(Globals, Counterparts)) {
    GlobalValue *New = M.getNamedValue(Old.Name);
    if (!New || isa<Function>(New) != Old.Self.IsFunction ||
        (Old.IsLocal && shapeOf(*New) != Old.Shape))
      continue;
    Counterpart = New;
    Taken.insert(New);
  }
  // Index the remaining globals by their shapes and their names without a
  // suffix. Each list is in reverse order, so that pop_back_val() gives the
  // first.
  DenseMap<uint64_t, SmallVector<GlobalValue *, 1>> Renamed;
  for (GlobalValue &G : globalsInOrder(M))
    if (StringRef Stem = withoutSuffix(G.getName());
        !Taken.contains(&G) && (Stem != G.getName() || !G.hasName())) {
      auto &Candidates = Renamed[(hashOf(Stem) ^ shapeOf(G)) >> 1];
      Candidates.insert(Candidates.begin(), &G);
    }
  for (auto [Old, Counterpart] : zip(Globals, Counterparts)) {
    auto &Candidates = Renamed[(hashOf(Old.Name) ^ Old.Shape) >> 1];
    if (!Counterpart && Old.IsLocal && !Candidates.empty())
      Counterpart = Candidates.pop_back_val();
  }
  return Counterparts;
}

void CarriedIdentities::applyToTypes(Module &M, Identities &Ids) const {
  std::vector<StructType *> Unnamed;
  for (StructType *Type : printedTypes(M))
    if (Type->hasName())
      Ids.Types[Type] = NamedTypes.lookup(Type->getName());
    else
      Unnamed.push_back(Type);
  if (Unnamed.size() == UnnamedTypes.size())
    for (auto [Type, Old] : zip(Unnamed, UnnamedTypes))
      Ids.Types[Type] = Old;
}

void CarriedIdentities::applyTo(Module &M, Identities &Ids) const {
  NodePairing Pairing(Nodes, Ids);
  for (auto [Old, New] : zip(Globals, findGlobals(M))) {
    if (!New)
      continue;
    Ids.assign(*New, Old.Self).InnerSeries = Old.InnerSeries;
    if (shapeOf(*New) != Old.Shape)
      continue;
    ArrayRef<ValueRecord> Rest = Old.Locals;
    if (auto *F = dyn_cast<Function>(New))
      forEachLocal(*F, [&](Value &V) {
        if (const ValueRecord &Record = Rest.consume_front(); Record.Id)
          Ids.assign(V, Record);
      });
    for (auto [Number, Used] : zip(Old.Nodes, nodesUsedBy(*New)))
      Pairing.pair(Number, Used);
  }
  for (const NamedMDNode &List : M.named_metadata())
    for (const MDNode *Operand : List.operands())
      for (uint32_t Number : NamedNodes)
        Pairing.pair(Number, Operand);
  applyToTypes(M, Ids);
}

} // namespace px
