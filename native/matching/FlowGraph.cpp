#include "matching/FlowGraph.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace px {

FlowGraph::FlowGraph(ArrayRef<Vertex> Graph)
    : Successors(Graph.size()), Predecessors(Graph.size()) {
  DenseMap<uint32_t, unsigned> Position(Graph.size());
  for (auto [At, V] : enumerate(Graph))
    Position[V->id()] = At;
  for (auto [At, V] : enumerate(Graph))
    for (const Edge &E : V.Out)
      if (auto Target = Position.find(E.To); Target != Position.end()) {
        Successors[At].push_back(Target->second);
        Predecessors[Target->second].push_back(At);
      }
}

std::vector<bool> FlowGraph::reachable() const {
  std::vector<bool> IsReached(Successors.size());
  SmallVector<unsigned> Work(!Successors.empty(), 0);
  while (!Work.empty())
    if (unsigned At = Work.pop_back_val(); !IsReached[At]) {
      IsReached[At] = true;
      append_range(Work, Successors[At]);
    }
  return IsReached;
}

std::vector<FlowGraph::Loop> FlowGraph::loops() const {
  // An edge to a block on the path of a depth-first walk is a back edge.
  enum Visit : char { NotYet, OnPath, Done };
  std::vector<Visit> Visits(Successors.size(), NotYet);
  MapVector<unsigned, SmallVector<unsigned>> LatchesOf;
  SmallVector<std::pair<unsigned, unsigned>> Path(!Successors.empty(), {0, 0});
  while (!Path.empty()) {
    auto [At, Next] = Path.back();
    ++Path.back().second;
    Visits[At] = Next < Successors[At].size() ? OnPath : Done;
    if (Visits[At] == Done)
      Path.pop_back();
    else if (unsigned To = Successors[At][Next]; Visits[To] == OnPath)
      LatchesOf[To].push_back(At);
    else if (Visits[To] == NotYet)
      Path.emplace_back(To, 0);
  }
  std::vector<Loop> Loops;
  for (auto &[Header, Work] : LatchesOf) {
    Loops.push_back({Header, {Header}});
    while (!Work.empty())
      if (unsigned At = Work.pop_back_val();
          Visits[At] == Done && Loops.back().Members.insert(At).second)
        append_range(Work, Predecessors[At]);
  }
  return Loops;
}

} // namespace px
