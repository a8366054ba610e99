#include "matching/Metadata.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace px {
namespace {

/// These may lie on a cycle, and their own fields and their file tell them
/// apart.
constexpr StringLiteral Named[] = {"!DISubprogram(", "!DICompileUnit(",
                                   "!DICompositeType(", "!DIGlobalVariable("};
/// These are told apart by nothing but being distinct.
constexpr StringLiteral Unique[] = {"distinct !{", "distinct !DIAssignID(",
                                    "distinct !DILocation("};
constexpr unsigned Deepest = 100;

bool startsWithAny(StringRef Text, ArrayRef<StringLiteral> Starts) {
  return any_of(Starts, [&](StringRef S) { return Text.starts_with(S); });
}

/// Those of its operands that tell a node from others.
ArrayRef<Token> tellingOperands(const Masked &Node) {
  StringRef Mask = Node.Mask;
  Mask.consume_front("distinct ");
  if (!startsWithAny(Mask, Named))
    return Node.Tokens;
  size_t File = Mask.find(std::string(" file: ") + Hole);
  if (File == StringRef::npos)
    return {};
  return Node.Tokens[Mask.take_front(File).count(Hole)];
}

void append(std::string &Bytes, uint64_t Number) {
  Bytes.append(reinterpret_cast<const char *>(&Number), sizeof(Number));
}

Fingerprint fingerprintOf(StringRef Bytes) {
  XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Bytes));
  return {Hash.low64, Hash.high64};
}

} // namespace

/// Resolves the nodes of one global.
class Definitions::Resolver {
public:
  Resolver(Definitions &Dump, StringRef Owner) : Dump(Dump), Owner(Owner) {}

  Token node(Token Printed, unsigned Depth = 0) {
    // NoWords is what a node finds if it leads back to itself.
    if (auto [Own, IsNew] = Done.try_emplace(Printed, NoWords); !IsNew)
      return Own->second;
    Numbering &Log = Dump.Log;
    std::optional<StringRef> Text = Dump.textOf(Printed);
    if (!Text)
      return Done[Printed] = Log.freshToken(Sigil::Node);
    Masked Node(*Text, Language::Machine);
    std::string Bytes = Node.Mask;
    if (Depth <= Deepest)
      for (Token Operand : tellingOperands(Node))
        append(Bytes, uint64_t(node(Operand, Depth + 1)));
    if (Depth > Deepest || startsWithAny(Node.Mask, Unique)) {
      append(Bytes, ++Seen[fingerprintOf(Bytes)]);
      Bytes += Owner;
    }
    auto [Own, IsNew] = Log.Known.try_emplace(fingerprintOf(Bytes));
    if (IsNew) {
      Own->second = Log.freshToken(Sigil::Node);
      Undefined.emplace_back(Own->second, std::move(Node));
    }
    return Done[Printed] = Own->second;
  }

  /// Gives each new node its line, which may bring up more.
  void define() {
    while (!Undefined.empty()) {
      auto [Own, Node] = Undefined.pop_back_val();
      for (Token &Operand : Node.Tokens)
        Operand = node(Operand);
      std::string Line = spellingOf(Own) + " = " +
                         filled(Node.Mask, Node.Tokens, Dump.Log.Spelled);
      Dump.Log.Defined.push_back({uint32_t(numberOf(Own)), 0, {}, {}, Line});
    }
  }

private:
  Definitions &Dump;
  StringRef Owner;
  TokenMap Done;
  DenseMap<Fingerprint, unsigned> Seen;
  SmallVector<std::pair<Token, Masked>, 0> Undefined;
};

std::optional<StringRef> Definitions::textOf(Token Printed) {
  if (Lines.empty())
    Text.split(Lines, '\n');
  size_t At = numberOf(Printed) + 1;
  StringRef Line = At < Lines.size() ? Lines[At] : "";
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
    return NoWords;
  return tokenOf(Sigil::Words, Log.Spelled.insert(Attributes.str()));
}

TokenMap Definitions::resolve(ArrayRef<Token> Tokens, StringRef Owner) {
  Resolver Nodes(*this, Owner);
  TokenMap Found;
  for (Token T : Tokens)
    if (!isValue(T) && !Found.contains(T))
      Found[T] = sigilOf(T) == Sigil::Node ? Nodes.node(T) : group(T);
  Nodes.define();
  return Found;
}

std::string Definitions::spelled(StringRef Line, StringRef Owner) {
  Masked Own(Line, Language::IR);
  TokenMap Known = resolve(Own.Tokens, Owner);
  for (Token &T : Own.Tokens)
    T = Known.lookup_or(T, T);
  return filled(Own.Mask, Own.Tokens, Log.Spelled);
}

} // namespace px
