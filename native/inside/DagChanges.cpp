#include "inside/DagChanges.h"

using namespace llvm;

namespace px {

void DagChange::write(json::OStream &Out) const {
  Out.array([&] {
    Out.array([&] {
      for (const auto &Entry : Lines)
        Out.array([&] {
          const NodeText &Text = Entry.second;
          Out.value(Entry.first);
          Out.value(StringRef(Text.Types));
          Out.value(StringRef(Text.Opcode));
          Out.value(StringRef(Text.Details));
          Out.array([&] {
            for (StringRef Operand : Text.Operands)
              Out.value(Operand);
          });
          Out.value(Text.Location);
        });
    });
    Out.value(Start);
    Out.value(End);
    Out.value(json::Array(Inserted));
    Out.array([&] {
      for (const DagEvent &Event : Events)
        Out.value({Event.Number, Event.Stack, Event.Replacement});
    });
  });
}

/// Appends a line to NewOrder, preceded by any of its operands' lines that
/// NewOrder lacks.
void DagChanges::appendInOrder(unsigned Number,
                               std::vector<unsigned> &NewOrder) {
  // A chain may be thousands of nodes long, so this does not recurse.
  SmallVector<std::pair<const SDNode *, unsigned>> Path;
  auto Enter = [&](unsigned Next) {
    auto LineEntry = Lines.find(Next);
    if (LineEntry != Lines.end() && LineEntry->second.SeenAt == LookCount &&
        std::exchange(LineEntry->second.OrderedAt, LookCount) != LookCount)
      Path.push_back({LineEntry->second.Node, 0});
  };
  Enter(Number);
  while (!Path.empty()) {
    const SDNode *Node = Path.back().first;
    unsigned Operand = Path.back().second++;
    if (Operand < Node->getNumOperands()) {
      Enter(Nodes.numberOf(*Node->getOperand(Operand).getNode()));
    } else {
      NewOrder.push_back(Nodes.numberOf(*Node));
      Path.pop_back();
    }
  }
}

/// Orders the lines: as scheduled, or else as before, with each new one just
/// above its first user. Notes the difference in Change.
void DagChanges::reorder(ArrayRef<unsigned> Schedule, DagChange &Change) {
  std::vector<unsigned> NewOrder;
  for (unsigned Number : Schedule)
    appendInOrder(Number, NewOrder);
  for (unsigned Number : Order)
    appendInOrder(Number, NewOrder);
  for (const auto &Entry : Change.Lines)
    appendInOrder(Entry.first, NewOrder);
  auto [OldStart, NewStart] = std::mismatch(Order.begin(), Order.end(),
                                            NewOrder.begin(), NewOrder.end());
  auto [OldEnd, NewEnd] =
      std::mismatch(Order.rbegin(), std::make_reverse_iterator(OldStart),
                    NewOrder.rbegin(), std::make_reverse_iterator(NewStart));
  Change.Start = OldStart - Order.begin();
  Change.End = OldEnd.base() - Order.begin();
  Change.Inserted.assign(NewStart, NewEnd.base());
  Order = std::move(NewOrder);
}

/// Returns the replacements, and the creations of nodes that are still in use.
/// The combiner makes many nodes speculatively and then drops them.
std::vector<DagEvent> DagChanges::takeLastingEvents() {
  DenseSet<unsigned> InUse;
  for (const SDNode &Node : DAG.allnodes())
    if (!Node.use_empty() || &Node == DAG.getRoot().getNode())
      InUse.insert(Nodes.numberOf(Node));
  std::vector<DagEvent> Kept;
  for (DagEvent &Event : Events)
    if (!Event.Replacement.empty() || InUse.contains(Event.Number))
      Kept.push_back(std::move(Event));
  return Kept;
}

DagChange DagChanges::look(ArrayRef<unsigned> Schedule) {
  ++LookCount;
  DagChange Change;
  size_t Count = 0;
  for (const SDNode &Node : DAG.allnodes()) {
    if (!DagNodes::hasLine(Node))
      continue;
    ++Count;
    unsigned Number = Nodes.numberOf(Node);
    Line &Known = Lines[Number];
    bool IsNew = !Known.Node || Known.SeenAt != LookCount - 1;
    Known.Node = &Node;
    Known.SeenAt = LookCount;
    uint64_t Hash = Nodes.hashOf(Node);
    if (std::exchange(Known.Hash, Hash) == Hash && !IsNew)
      continue;
    NodeText Text = Nodes.textOf(Node);
    if (IsNew || !(Text == Known.Text)) {
      Known.Text = std::move(Text);
      Change.Lines.emplace_back(Number, Known.Text);
    }
  }
  if (!Change.Lines.empty() || Count != Order.size() || !Schedule.empty()) {
    sort(Change.Lines, less_first());
    reorder(Schedule, Change);
    Change.Events = takeLastingEvents();
  }
  Events.clear();
  return Change;
}

} // namespace px
