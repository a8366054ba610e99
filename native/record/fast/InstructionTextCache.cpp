#include "record/fast/InstructionTextCache.h"
#include "record/PrintedText.h"
#include "record/fast/PrintedFields.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {

static constexpr StringLiteral PlaceholderPrefix = "passexplorer.hole.";
static constexpr size_t MostHolesToSearch = 8;
/// A wide phi that loses one entry after another has a new shape each time, so
/// only a few templates of such a width are kept.
static constexpr size_t HolesOfWideTemplate = 256, MostWideTemplates = 16;

/// A sink for PrintedFields.h, whose hash is the same for instructions of one
/// shape.
struct InstructionTextCache::Shape : FieldHash {
  DefinitionTracker &Definitions;
  SmallVector<const Value *, 8> Values = {};
  SmallVector<uint32_t, 8> Nodes = {};
  bool IsReusable = true;

  /// For a wide phi or switch: the index of each filling after the first few.
  /// No value's address is as low as a node's number.
  DenseMap<uintptr_t, uint32_t> LaterHoles = DenseMap<uintptr_t, uint32_t>();

  /// The shape says which of its holes are alike.
  template <typename List, typename Item> void hole(List &Holes, Item Filling) {
    ArrayRef<Item> First = ArrayRef(Holes).take_front(MostHolesToSearch);
    size_t Index = find(First, Filling) - First.begin();
    if (Index == MostHolesToSearch)
      Index = LaterHoles.try_emplace(uintptr_t(Filling), Holes.size())
                  .first->second;
    if (Index == Holes.size())
      Holes.push_back(Filling);
    word(~Index);
  }

  void value(const Value *V) {
    if (!V || isa<ConstantData>(V))
      return address(V);
    // Any other constant may be freed, and its address given to another.
    if (!isa<Instruction, Argument, BasicBlock, GlobalValue>(V)) {
      IsReusable = false;
      return;
    }
    word(fields::addressOf(V->getType()) + isa<GlobalValue>(V));
    if (auto *F = dyn_cast<Function>(V))
      word(F->getIntrinsicID());
    if (!V->getType()->isVoidTy())
      hole(Values, V);
  }

  void node(const MDNode *Node) {
    if (isa<DIExpression>(Node))
      return address(Node);
    hole(Nodes, Definitions.meet(*Node));
  }
};

std::string InstructionTextCache::printWithPlaceholders(const Instruction &I,
                                                        const Shape &S) {
  LentNames Names = Printer.lendNames();
  for (auto [Index, V] : enumerate(S.Values))
    Names.lend(*V, PlaceholderPrefix + Twine(Index));
  return Printer.instruction(I);
}

InstructionTextCache::Template
InstructionTextCache::makeTemplate(const Instruction &I, Shape &S) {
  std::string Printed = printWithPlaceholders(I, S);
  Template Made;
  SmallDenseMap<uint32_t, uint32_t, 8> NodeIndices;
  for (auto [Index, Number] : enumerate(S.Nodes))
    NodeIndices[Number] = Index;
  SmallDenseSet<uint32_t, 8> NodesFound;
  bool InString = false;
  for (StringRef Rest = Printed; !Rest.empty();) {
    char Next = Rest.front();
    Made.Text += Next;
    Rest = Rest.drop_front();
    if ((InString ^= Next == '"'))
      continue;
    uint32_t N, Offset = Made.Text.size();
    StringRef After = Rest;
    if ((Next == '%' || Next == '@') &&
        After.consume_front(PlaceholderPrefix) &&
        !After.consumeInteger(10, N) && N < S.Values.size()) {
      Made.Holes.push_back({Offset, N, false});
      Rest = After;
    } else if (Next == '!' && !After.consumeInteger(10, N) &&
               NodeIndices.contains(N)) {
      Made.Holes.push_back({Offset, NodeIndices[N], true});
      NodesFound.insert(N);
      Rest = After;
    }
    // A comment may tell of anything, such as what a node holds.
    S.IsReusable &= Next != ';';
  }
  S.IsReusable &= NodesFound.size() == S.Nodes.size();
  Made.Fingerprint = fingerprintOf(Made.Text);
  return Made;
}

uint32_t InstructionTextCache::fill(const Template &Cached, const Shape &S,
                                    std::string &Text) const {
  Text.clear();
  size_t Done = 0;
  Hash Fingerprint{Cached.Fingerprint};
  for (const Hole &H : Cached.Holes) {
    Text.append(Cached.Text, Done, H.Offset - Done);
    Done = H.Offset;
    if (H.IsNode)
      appendNumber(Text, S.Nodes[H.Index]);
    else
      Fingerprint.word(Ids.spell(*S.Values[H.Index], Text));
  }
  Text.append(Cached.Text, Done);
  return Fingerprint.Sum;
}

uint32_t InstructionTextCache::print(const Instruction &I, std::string &Text) {
  Shape S{{}, Definitions};
  // A musttail call shows whether its caller has variable arguments.
  S.word(I.getFunction()->isVarArg());
  fields::instruction(I, S);
  if (auto Entry = Templates.find(S.Sum);
      S.IsReusable && Entry != Templates.end())
    return fill(Entry->second, S, Text);
  Template Made = makeTemplate(I, S);
  uint32_t Fingerprint = fill(Made, S, Text);
  if (!S.IsReusable)
    return Fingerprint;
  auto IsWide = [](const Template &T) {
    return T.Holes.size() >= HolesOfWideTemplate;
  };
  if (IsWide(Made) && size_t(count_if(make_second_range(Templates), IsWide)) >=
                          MostWideTemplates)
    for (auto Entry = Templates.begin(); Entry != Templates.end();)
      Entry = IsWide(Entry->second) ? Templates.erase(Entry) : std::next(Entry);
  Templates.try_emplace(S.Sum, std::move(Made));
  return Fingerprint;
}

} // namespace px
