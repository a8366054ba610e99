#include "inside/SelectionWatcher.h"
#include "inside/CallStacks.h"
#include "inside/DagChanges.h"
#include "inside/DagHooks.h"
#include "inside/Hooks.h"

#include "llvm/CodeGen/FunctionLoweringInfo.h"

using namespace llvm;

namespace px {
namespace {

struct WatchedPhase {
  StringRef Name;
  /// Whether each of its changes is a single rewrite.
  bool IsSplit = false;
  std::vector<DagChange> Changes;
};

struct WatchedDag {
  /// The number of its machine block, and the position in the function of the
  /// IR block that this came from, or -1 if there is none.
  int MachineBlock, Block;
  std::vector<WatchedPhase> Phases;
};

class SelectionWatcher final : public MachineStepObserver,
                               DagListener,
                               HookListener,
                               MachineFunction::Delegate {
public:
  explicit SelectionWatcher(size_t MaxNodes) : MaxNodes(MaxNodes) {}

  void begin(const Step &) override {
    Stacks.emplace();
    listenToDags(this);
    listenToHooks(this);
  }

  void end(const Step &) override {
    listenToDags(nullptr);
    listenToHooks(nullptr);
    CreationListener.reset();
    if (Graph)
      Graph->getMachineFunction().resetDelegate(this);
  }

  void write(json::OStream &Out) override {
    Out.attributeArray("dags", [&] {
      for (const WatchedDag &Dag : Dags)
        writeDag(Out, Dag);
    });
    Out.attributeArray("emitted", [&] {
      for (auto [Instruction, Node] : SourceNodes)
        if (int Position = Code->positionOf(*Instruction); Position >= 0)
          Out.value({Position, Node});
    });
    Out.attribute("selected_by_fast_isel", SelectedByFastISel);
    if (Nodes)
      Nodes->writeLocations(Out);
    Stacks->write(Out);
  }

private:
  static void writeDag(json::OStream &Out, const WatchedDag &Dag) {
    Out.array([&] {
      Out.value(Dag.MachineBlock);
      Out.value(Dag.Block);
      Out.array([&] {
        for (const WatchedPhase &Phase : Dag.Phases)
          Out.array([&] {
            Out.value(Phase.Name);
            Out.value(Phase.IsSplit);
            Out.array([&] {
              for (const DagChange &Change : Phase.Changes)
                Change.write(Out);
            });
          });
      });
    });
  }

  void beginFunction(SelectionDAG &DAG, FunctionLoweringInfo &Info) override {
    Graph = &DAG;
    Lowering = &Info;
    const Function &F = DAG.getMachineFunction().getFunction();
    for (const BasicBlock &Block : F)
      BlockPositions.try_emplace(&Block, BlockPositions.size());
    Nodes.emplace(DAG, F);
    CreationListener.emplace(DAG, [this](SDNode *Node) {
      Changes->note({Nodes->add(*Node), Stacks->capture(), ""});
    });
    DAG.getMachineFunction().setDelegate(this);
    beginDag();
  }

  /// Gets ready for the next DAG, which has only its entry token so far.
  void beginDag() {
    Nodes->add(*Graph->getEntryNode().getNode());
    Changes.emplace(*Graph, *Nodes);
    Schedule.clear();
    IsBuilt = false;
  }

  /// Adds what has changed since the last look to the latest phase.
  void look() {
    if (DagChange Change = Changes->look(Schedule); !Change.empty())
      Dags.back().Phases.back().Changes.push_back(std::move(Change));
  }

  void addPhase(StringRef Name, bool IsSplit = false) {
    Dags.back().Phases.push_back({Name, IsSplit, {}});
  }

  void beginPhase(StringRef Name) override {
    // A target may combine or legalise as a part of another phase.
    ++PhaseDepth;
    if (PhaseDepth > 1 || IsSelecting)
      return;
    if (!std::exchange(IsBuilt, true)) {
      const MachineBasicBlock &Block = *Lowering->MBB;
      Dags.push_back({Block.getNumber(),
                      BlockPositions.lookup_or(Block.getBasicBlock(), -1),
                      {}});
      addPhase("build");
      look();
    }
    IsSplitting =
        Name.starts_with("combine") && Graph->allnodes_size() <= MaxNodes;
    addPhase(Name, IsSplitting);
  }

  void endPhase(StringRef Name) override {
    --PhaseDepth;
    if (PhaseDepth > 0 || IsSelecting)
      return;
    IsSplitting = false;
    look();
    // Selection begins right after the combiner's last run.
    IsSelecting = Name == "combine-after-legalize";
  }

  void betweenRewrites() override {
    if (IsSplitting && PhaseDepth == 1)
      look();
  }

  void reached(StringRef Place, const void *) override {
    if (Place == "dagcombine")
      betweenRewrites();
  }

  void aboutToReplace(SDNode &From, const SDValue &To) override {
    if (To.getNode() && To.getNode() != &From)
      Changes->note(
          {Nodes->numberOf(From), Stacks->capture(), Nodes->operandText(To)});
  }

  void beginScheduling() override {
    addPhase("select");
    look();
  }

  void beginEmitting(SDNode &Node) override {
    NodeBeingEmitted = Nodes->numberOf(Node);
    Schedule.push_back(*NodeBeingEmitted);
  }

  void endEmitting() override { NodeBeingEmitted.reset(); }

  void endDag() override {
    // The order is known only now that the nodes have been emitted in it.
    if (std::exchange(IsSelecting, false)) {
      addPhase("schedule");
      look();
    }
    beginDag();
  }

  void selectedByFastISel() override { ++SelectedByFastISel; }

  void MF_HandleInsertion(MachineInstr &MI) override {
    if (NodeBeingEmitted)
      SourceNodes[&MI] = *NodeBeingEmitted;
  }

  void MF_HandleRemoval(MachineInstr &MI) override { SourceNodes.erase(&MI); }

  // Of the hooks on IR, only the debug counter is of interest.
  void constructed(Instruction &) override {}
  void placed(Instruction &) override {}
  void aboutToRemove(Instruction &) override {}
  void changed(Instruction &) override {}
  void checkpoint(StringRef) override {}

  size_t MaxNodes;
  SelectionDAG *Graph = nullptr;
  FunctionLoweringInfo *Lowering = nullptr;
  DenseMap<const BasicBlock *, int> BlockPositions;
  std::optional<CallStacks> Stacks;
  std::optional<DagNodes> Nodes;
  std::optional<SelectionDAG::DAGNodeInsertedListener> CreationListener;
  std::vector<WatchedDag> Dags;
  /// The number of the node that each machine instruction was made from.
  DenseMap<const MachineInstr *, unsigned> SourceNodes;
  unsigned SelectedByFastISel = 0;

  // The rest is about the DAG that is being worked on.
  std::optional<DagChanges> Changes;
  std::vector<unsigned> Schedule;
  std::optional<unsigned> NodeBeingEmitted;
  unsigned PhaseDepth = 0;
  bool IsBuilt = false, IsSplitting = false, IsSelecting = false;
};

} // namespace

std::unique_ptr<MachineStepObserver> newSelectionWatcher(size_t MaxNodes) {
  return std::make_unique<SelectionWatcher>(MaxNodes);
}

} // namespace px
