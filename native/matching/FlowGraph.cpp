#include "matching/FlowGraph.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace px {

FlowGraph::FlowGraph(ArrayRef<Vertex> Graph)
    : Successors(Graph.size()), Predecessors(Graph.size()) {
  DenseMap<uint32_t, unsigned> Position(Graph.size());
  for (auto [Index, V] : enumerate(Graph))
    Position[V->id()] = Index;
  for (auto [Index, V] : enumerate(Graph))
    for (const Edge &E : V.Out)
      if (auto Target = Position.find(E.To); Target != Position.end()) {
        Successors[Index].push_back(Target->second);
        Predecessors[Target->second].push_back(Index);
      }
}

std::vector<bool> FlowGraph::reachable() const {
  std::vector<bool> IsReached(Successors.size());
  SmallVector<unsigned> Work;
  if (!Successors.empty())
    Work.push_back(0);
  while (!Work.empty())
    if (unsigned Index = Work.pop_back_val(); !IsReached[Index]) {
      IsReached[Index] = true;
      append_range(Work, Successors[Index]);
    }
  return IsReached;
}

std::vector<FlowGraph::Loop> FlowGraph::loops() const {
  // An edge to a block on the path of a depth-first walk is a back edge.
  enum Visit : char { NotYet, OnPath, Done };
  std::vector<Visit> Visits(Successors.size(), NotYet);
  MapVector<unsigned, SmallVector<unsigned>> LatchesOf;
  // Each entry is a block, and the index of the successor to visit next.
  SmallVector<std::pair<unsigned, unsigned>> Path;
  if (!Successors.empty())
    Path.emplace_back(0, 0);
  while (!Path.empty()) {
    auto [Index, Next] = Path.back();
    ++Path.back().second;
    Visits[Index] = Next < Successors[Index].size() ? OnPath : Done;
    if (Visits[Index] == Done)
      Path.pop_back();
    else if (unsigned To = Successors[Index][Next]; Visits[To] == OnPath)
      LatchesOf[To].push_back(Index);
    else if (Visits[To] == NotYet)
      Path.emplace_back(To, 0);
  }
  std::vector<Loop> Loops;
  for (auto &[Header, Work] : LatchesOf) {
    Loops.push_back({Header, {Header}});
    while (!Work.empty())
      if (unsigned Index = Work.pop_back_val();
          Visits[Index] == Done && Loops.back().Members.insert(Index).second)
        append_range(Work, Predecessors[Index]);
  }
  return Loops;
}

} // namespace px
