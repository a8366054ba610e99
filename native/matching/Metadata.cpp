#include "matching/Metadata.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace px {
namespace {

/// Nodes of these kinds may lie on a cycle. Their own fields and their file are
/// enough to identify them.
constexpr StringLiteral NamedNodeKinds[] = {"!DISubprogram(", "!DICompileUnit(",
                                            "!DICompositeType(",
                                            "!DIGlobalVariable("};
/// Nodes of these kinds may have equal contents and still be different nodes.
constexpr StringLiteral DistinctOnlyKinds[] = {
    "distinct !{", "distinct !DIAssignID(", "distinct !DILocation("};
constexpr unsigned MaxDepth = 100;

bool startsWithAny(StringRef Text, ArrayRef<StringLiteral> Starts) {
  return any_of(Starts, [&](StringRef S) { return Text.starts_with(S); });
}

/// Returns the operands of a node that are part of its identity.
ArrayRef<Token> identifyingOperands(const MaskedText &Node) {
  StringRef Mask = Node.Mask;
  Mask.consume_front("distinct ");
  if (!startsWithAny(Mask, NamedNodeKinds))
    return Node.Tokens;
  size_t File = Mask.find(std::string(" file: ") + Hole);
  if (File == StringRef::npos)
    return {};
  return Node.Tokens[Mask.take_front(File).count(Hole)];
}

void append(std::string &Bytes, uint64_t Number) {
  Bytes.append(reinterpret_cast<const char *>(&Number), sizeof(Number));
}

NodeDigest digestOf(StringRef Bytes) {
  XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Bytes));
  return {Hash.low64, Hash.high64};
}

} // namespace

/// Finds the lasting tokens of the nodes that one global refers to.
class Definitions::Resolver {
public:
  Resolver(Definitions &Dump, StringRef Owner) : Dump(Dump), Owner(Owner) {}

  /// Returns the lasting token for a printed node, creating one if no node with
  /// these contents has been seen.
  Token node(Token Printed, unsigned Depth = 0) {
    // A node that leads back to itself finds this placeholder.
    if (auto [Entry, IsNew] = LastingOf.try_emplace(Printed, NoAttributes);
        !IsNew)
      return Entry->second;
    LogNumbering &Log = Dump.Log;
    std::optional<StringRef> Text = Dump.textOf(Printed);
    if (!Text)
      return LastingOf[Printed] = Log.freshToken(Sigil::Node);
    MaskedText Node(*Text, Language::Machine);
    std::string Bytes = Node.Mask;
    if (Depth <= MaxDepth)
      for (Token Operand : identifyingOperands(Node))
        append(Bytes, uint64_t(node(Operand, Depth + 1)));
    if (Depth > MaxDepth || startsWithAny(Node.Mask, DistinctOnlyKinds)) {
      append(Bytes, ++Occurrences[digestOf(Bytes)]);
      Bytes += Owner;
    }
    auto [Entry, IsNew] = Log.Known.try_emplace(digestOf(Bytes));
    if (IsNew) {
      Entry->second = Log.freshToken(Sigil::Node);
      Undefined.emplace_back(Entry->second, std::move(Node));
    }
    return LastingOf[Printed] = Entry->second;
  }

  /// Writes the definition of each new node, and of the new nodes that those
  /// refer to.
  void define() {
    while (!Undefined.empty()) {
      auto [Lasting, Node] = Undefined.pop_back_val();
      for (Token &Operand : Node.Tokens)
        Operand = node(Operand);
      std::string Line =
          spellingOf(Lasting) + " = " +
          fillMask(Node.Mask, Node.Tokens, Dump.Log.SpelledGroups);
      Dump.Log.NewDefinitions.push_back(
          {uint32_t(numberOf(Lasting)), 0, {}, {}, Line});
    }
  }

private:
  Definitions &Dump;
  StringRef Owner;
  TokenMap LastingOf;
  DenseMap<NodeDigest, unsigned> Occurrences;
  SmallVector<std::pair<Token, MaskedText>, 0> Undefined;
};

std::optional<StringRef> Definitions::textOf(Token Printed) {
  if (Lines.empty())
    Text.split(Lines, '\n');
  size_t LineIndex = numberOf(Printed) + 1;
  StringRef Line = LineIndex < Lines.size() ? Lines[LineIndex] : "";
  if (Line.consume_front(spellingOf(Printed)) && Line.consume_front(" = "))
    return Line;
  return std::nullopt;
}

Token Definitions::group(Token Printed) {
  if (numberOf(Printed) >= Groups.size())
    return Printed;
  StringRef Line = Groups[numberOf(Printed)];
  StringRef Attributes = Line.split('{').second.rsplit('}').first.trim();
  if (sigilOf(Printed) == Sigil::QuotedGroup)
    Attributes = Attributes.substr(Attributes.find('"'));
  if (Attributes.empty())
    return NoAttributes;
  return tokenOf(Sigil::Attributes, Log.SpelledGroups.insert(Attributes.str()));
}

TokenMap Definitions::resolve(ArrayRef<Token> Tokens, StringRef Owner) {
  Resolver Nodes(*this, Owner);
  TokenMap Resolved;
  for (Token T : Tokens)
    if (!isValue(T) && !Resolved.contains(T))
      Resolved[T] = sigilOf(T) == Sigil::Node ? Nodes.node(T) : group(T);
  Nodes.define();
  return Resolved;
}

std::string Definitions::withLastingNumbers(StringRef Line, StringRef Owner) {
  MaskedText MaskedLine(Line, Language::IR);
  TokenMap Known = resolve(MaskedLine.Tokens, Owner);
  for (Token &T : MaskedLine.Tokens)
    T = Known.lookup_or(T, T);
  return fillMask(MaskedLine.Mask, MaskedLine.Tokens, Log.SpelledGroups);
}

} // namespace px
