#include "record/Positions.h"
#include "record/MetadataSlots.h"

#include "llvm/IR/TypeFinder.h"

using namespace llvm;

namespace px {

std::vector<const MDNode *> printedNodes(const Module &M) {
  return MetadataSlots(M).nodes();
}

std::vector<StructType *> printedTypes(const Module &M) {
  TypeFinder Finder;
  Finder.run(M, /*onlyNamed=*/false);
  std::vector<StructType *> Structs(Finder.begin(), Finder.end());
  erase_if(Structs, [](StructType *Type) { return Type->isLiteral(); });
  return Structs;
}

Positions::Positions(Module &M, const Identities &Ids) {
  auto RecordOf = [&](const Value &V) {
    const Identity *Ident = Ids.find(&V);
    return Ident ? ValueRecord(*Ident) : ValueRecord();
  };
  for (GlobalValue &G : globalsInOrder(M)) {
    Global &Saved = Globals.emplace_back();
    Saved.Self = RecordOf(G);
    if (!Saved.Self.Id)
      continue;
    Saved.InnerSeries = Ids.find(&G)->InnerSeries;
    if (auto *F = dyn_cast<Function>(&G))
      forEachLocal(*F, [&](Value &V) { Saved.Locals.push_back(RecordOf(V)); });
  }
  for (const MDNode *Node : printedNodes(M)) {
    Nodes.emplace_back(Node, std::nullopt);
    if (auto Entry = Ids.NodeNumbers.find(Node); Entry != Ids.NodeNumbers.end())
      Nodes.back().second = Entry->second;
  }
  for (StructType *Type : printedTypes(M))
    Types.push_back(Ids.Types.lookup(Type));
}

void Positions::applyTo(Module &M, Identities &Ids) const {
  Ids.forgetAllValues();
  for (auto [G, Old] : zip(globalsInOrder(M), Globals)) {
    if (!Old.Self.Id)
      continue;
    Ids.assign(G, Old.Self).InnerSeries = Old.InnerSeries;
    if (auto *F = dyn_cast<Function>(&G)) {
      ArrayRef<ValueRecord> Rest = Old.Locals;
      forEachLocal(*F, [&](Value &V) {
        if (!Rest.empty())
          if (const ValueRecord &Record = Rest.consume_front(); Record.Id)
            Ids.assign(V, Record);
      });
    }
  }
  for (auto &[Node, Number] : Nodes)
    Ids.NodeNumbers.erase(Node);
  // Reading a module back merges nodes that a pass has made equal. Positions
  // then mean nothing, and a number must never go to another node.
  if (std::vector<const MDNode *> NewNodes = printedNodes(M);
      NewNodes.size() == Nodes.size())
    for (auto [Node, Old] : zip(NewNodes, Nodes))
      if (Old.second)
        Ids.NodeNumbers[Node] = *Old.second;
  for (auto [Type, Old] : zip(printedTypes(M), Types))
    Ids.Types[Type] = Old;
}

} // namespace px
