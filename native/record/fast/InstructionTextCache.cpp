#include "record/fast/InstructionTextCache.h"
#include "record/PrintedText.h"
#include "record/fast/PrintedFields.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {

static constexpr StringLiteral PlaceholderPrefix = "passexplorer.hole.";
/// The first this many fillings are searched linearly, and later ones by a map.
static constexpr size_t MaxHolesToSearch = 8;
/// A wide phi that loses one entry after another has a new shape each time, so
/// only a few templates of such a width are kept.
static constexpr size_t MinHolesOfWideTemplate = 256, MaxWideTemplates = 16;

/// A sink for PrintedFields.h whose hash is equal for all instructions of one
/// shape. It also collects the values and nodes that fill the holes.
struct InstructionTextCache::Shape : FieldHash {
  DefinitionTracker &Definitions;
  SmallVector<const Value *, 8> Values = {};
  SmallVector<uint32_t, 8> Nodes = {};
  bool IsReusable = true;

  /// For a wide phi or switch: maps each filling after the first few to its
  /// index. Values and nodes can share the map, because no value's address is
  /// as low as a node's number.
  DenseMap<uintptr_t, uint32_t> LaterHoles = DenseMap<uintptr_t, uint32_t>();

  /// Adds Filling to Holes if it is new, and hashes its index, so that the
  /// shape tells which holes have the same filling.
  template <typename List, typename Item> void hole(List &Holes, Item Filling) {
    ArrayRef<Item> First = ArrayRef(Holes).take_front(MaxHolesToSearch);
    size_t Index = find(First, Filling) - First.begin();
    if (Index == MaxHolesToSearch)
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
    hole(Nodes, Definitions.registerNode(*Node));
  }
};

/// Prints I with LLVM's printer, with each value named after its index in S.
std::string InstructionTextCache::printWithPlaceholders(const Instruction &I,
                                                        const Shape &S) {
  LentNames Names = Printer.lendNames();
  for (auto [Index, V] : enumerate(S.Values))
    Names.lend(*V, PlaceholderPrefix + Twine(Index));
  return Printer.instruction(I);
}

/// Makes the template for I's shape. Clears S.IsReusable if the template may be
/// wrong for other instructions of that shape.
InstructionTextCache::Template
InstructionTextCache::makeTemplate(const Instruction &I, Shape &S) {
  std::string Printed = printWithPlaceholders(I, S);
  Template NewTemplate;
  SmallDenseMap<uint32_t, uint32_t, 8> NodeIndices;
  for (auto [Index, Number] : enumerate(S.Nodes))
    NodeIndices[Number] = Index;
  SmallDenseSet<uint32_t, 8> NodesInText;
  bool InString = false;
  for (StringRef Rest = Printed; !Rest.empty();) {
    char Next = Rest.front();
    NewTemplate.Text += Next;
    Rest = Rest.drop_front();
    if (Next == '"')
      InString = !InString;
    if (InString)
      continue;
    uint32_t N, Offset = NewTemplate.Text.size();
    StringRef After = Rest;
    if ((Next == '%' || Next == '@') &&
        After.consume_front(PlaceholderPrefix) &&
        !After.consumeInteger(10, N) && N < S.Values.size()) {
      NewTemplate.Holes.push_back({Offset, N, false});
      Rest = After;
    } else if (Next == '!' && !After.consumeInteger(10, N) &&
               NodeIndices.contains(N)) {
      NewTemplate.Holes.push_back({Offset, NodeIndices[N], true});
      NodesInText.insert(N);
      Rest = After;
    }
    // A comment may show things outside the shape, such as a node's contents.
    S.IsReusable &= Next != ';';
  }
  S.IsReusable &= NodesInText.size() == S.Nodes.size();
  NewTemplate.Fingerprint = fingerprintOf(NewTemplate.Text);
  return NewTemplate;
}

/// Sets Text to a template filled with the values and nodes of S, and returns
/// the fingerprint of that text.
uint32_t InstructionTextCache::fill(const Template &Cached, const Shape &S,
                                    std::string &Text) const {
  Text.clear();
  size_t Copied = 0;
  Hash Fingerprint{Cached.Fingerprint};
  for (const Hole &H : Cached.Holes) {
    Text.append(Cached.Text, Copied, H.Offset - Copied);
    Copied = H.Offset;
    if (H.IsNode)
      appendNumber(Text, S.Nodes[H.Index]);
    else
      Fingerprint.word(Ids.spell(*S.Values[H.Index], Text));
  }
  Text.append(Cached.Text, Copied);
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
  Template NewTemplate = makeTemplate(I, S);
  uint32_t Fingerprint = fill(NewTemplate, S, Text);
  if (!S.IsReusable)
    return Fingerprint;
  auto IsWide = [](const Template &T) {
    return T.Holes.size() >= MinHolesOfWideTemplate;
  };
  if (IsWide(NewTemplate) && size_t(count_if(make_second_range(Templates),
                                             IsWide)) >= MaxWideTemplates)
    for (auto Entry = Templates.begin(); Entry != Templates.end();)
      Entry = IsWide(Entry->second) ? Templates.erase(Entry) : std::next(Entry);
  Templates.try_emplace(S.Sum, std::move(NewTemplate));
  return Fingerprint;
}

} // namespace px
