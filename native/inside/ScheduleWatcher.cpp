#include "inside/ScheduleWatcher.h"
#include "record/PrintedText.h"

#include "llvm/CodeGen/ScheduleDAGInstrs.h"

using namespace llvm;

namespace px {

/// Returns an edge's kind, as graphs/edge_kinds.py names it.
static StringRef kindOf(const SDep &Edge) {
  switch (Edge.getKind()) {
  case SDep::Data:
    return "data";
  case SDep::Anti:
    return "anti";
  case SDep::Output:
    return "output";
  case SDep::Order:
    break;
  }
  return Edge.isNormalMemory() ? "memory" : "order";
}

/// Returns the register that an edge is about, or else LLVM's word for why the
/// two instructions are ordered.
static std::string causeOf(const SDep &Edge, const TargetRegisterInfo *Names) {
  if (Edge.getKind() != SDep::Order) {
    if (!Edge.getReg())
      return "";
    return printed(
        [&](raw_ostream &Out) { Out << printReg(Edge.getReg(), Names); });
  }
  if (Edge.isNormalMemory())
    return Edge.isMustAlias() ? "must alias" : "may alias";
  if (Edge.isBarrier())
    return "barrier";
  if (Edge.isCluster())
    return "cluster";
  return Edge.isWeak() ? "weak" : "artificial";
}

void ScheduleWatcher::builtGraph(ScheduleDAGInstrs &Graph) {
  Builder = &Graph;
  Numbers.clear();
  for (const SUnit &Node : Graph.SUnits)
    Numbers.push_back(Code->numberOf(*Node.getInstr()));
  Numbers.push_back(
      Graph.ExitSU.isInstr() ? Code->numberOf(*Graph.ExitSU.getInstr()) : 0);
}

void ScheduleWatcher::leavingRegion(ScheduleDAGInstrs &Graph) {
  if (std::exchange(Builder, nullptr) != &Graph)
    return;
  json::Array Nodes, Edges;
  size_t Exit = Numbers.size() - 1;
  for (const SUnit &Node : ArrayRef(Graph.SUnits).take_front(Exit)) {
    Nodes.push_back(json::Array{Numbers[Node.NodeNum], Node.Latency});
    for (const SDep &Edge : Node.Succs) {
      const SUnit &User = *Edge.getSUnit();
      Edges.push_back(json::Array{
          Node.NodeNum, User.isBoundaryNode() ? Exit : User.NodeNum,
          kindOf(Edge), Edge.getLatency(), causeOf(Edge, Graph.TRI)});
    }
  }
  Regions.push_back(json::Object{{"nodes", std::move(Nodes)},
                                 {"exit", Numbers.back()},
                                 {"edges", std::move(Edges)}});
}

void ScheduleWatcher::write(json::OStream &Answer) {
  Answer.attribute("regions", std::move(Regions));
}

} // namespace px
