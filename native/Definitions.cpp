#include "Definitions.h"
#include "Parts.h"

using namespace llvm;

namespace px {

static uint64_t hashOperands(const MDNode &Node) {
  Hash H;
  for (const MDOperand &Operand : Node.operands())
    H.address(Operand.get());
  return H.Sum;
}

uint32_t Definitions::meet(const MDNode *Root) {
  if (auto Entry = Numbers.find(Root); Entry != Numbers.end())
    return Entry->second;
  SmallVector<const MDNode *> Work{Root};
  while (!Work.empty()) {
    const MDNode *Node = Work.pop_back_val();
    // Expressions are printed where they are used.
    auto [Entry, IsNew] = Numbers.try_emplace(Node);
    if (!IsNew || isa<DIExpression>(Node))
      continue;
    Entry->second = Print.number(*Node);
    Due.push_back(Node);
    if (!isa<DILocation>(Node))
      Editable.push_back({Node, hashOperands(*Node)});
    for (const MDOperand &Operand : Node->operands())
      if (auto *Inner = dyn_cast_or_null<MDNode>(Operand.get()))
        Work.push_back(Inner);
  }
  return Numbers[Root];
}

bool Definitions::review() {
  SmallVector<const MDNode *> Edited;
  for (Entry &E : Editable)
    if (uint64_t Now = hashOperands(*E.Node);
        std::exchange(E.Operands, Now) != Now)
      Edited.push_back(E.Node);
  for (const MDNode *Node : Edited) {
    Due.push_back(Node);
    for (const MDOperand &Operand : Node->operands())
      if (auto *Inner = dyn_cast_or_null<MDNode>(Operand.get()))
        meet(Inner);
  }
  return !Edited.empty();
}

Delta Definitions::take() {
  Delta D;
  if (Due.empty())
    return D;
  Printer::Focus Focus(Print, nullptr);
  for (const MDNode *Each : std::exchange(Due, {})) {
    Node N;
    N.Id = Numbers[Each];
    N.Text = Print.definition(*Each);
    D.add(N);
  }
  return D;
}

} // namespace px
