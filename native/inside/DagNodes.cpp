#include "inside/DagNodes.h"
#include "inside/DagHooks.h"
#include "record/Hash.h"
#include "record/PrintedText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace px {

bool NodeText::operator==(const NodeText &Other) const {
  return std::tie(Types, Opcode, Details, Operands, Location) ==
         std::tie(Other.Types, Other.Opcode, Other.Details, Other.Operands,
                  Other.Location);
}

std::string validText(StringRef Text) {
  if (json::isUTF8(Text) && !Text.contains('\n'))
    return Text.str();
  return printed([&](raw_ostream &Out) { printEscapedString(Text, Out); });
}

/// Returns what Print writes. Unlike printed(), it allocates no buffer.
template <typename Printer> static std::string shortText(Printer Print) {
  SmallString<128> Text;
  raw_svector_ostream Out(Text);
  Print(Out);
  return validText(Text);
}

DagNodes::DagNodes(const SelectionDAG &DAG, const Function &F)
    : DAG(DAG), Slots(F.getParent(), /*ShouldInitializeAllMetadata=*/false) {
  Slots.incorporateFunction(F);
}

unsigned DagNodes::add(const SDNode &Node) {
  return Numbers[&Node] = NextNumber++;
}

bool DagNodes::hasLine(const SDNode &Node) {
  return Node.getNumOperands() || Node.isMachineOpcode() ||
         Node.getOpcode() == ISD::EntryToken;
}

uint64_t DagNodes::hashOf(const SDNode &Node) const {
  Hash Fields;
  auto AddAccess = [&](const MachineMemOperand &Access) {
    Fields.address(&Access);
    Fields.address(Access.getPointerInfo().V.getOpaqueValue());
    Fields.word(Access.getOffset());
    Fields.word(Access.getBaseAlign().value());
    Fields.word(Access.getFlags());
  };
  // SDNodeFlags has no accessor for all its bits.
  SDNodeFlags Flags = Node.getFlags();
  uint64_t FlagBits = 0;
  static_assert(sizeof Flags <= sizeof FlagBits);
  std::memcpy(&FlagBits, &Flags, sizeof Flags);
  Fields.word(FlagBits);
  Fields.word(Node.getOpcode());
  Fields.word(Node.isDivergent());
  Fields.address(Node.getVTList().VTs);
  Fields.address(Node.getDebugLoc().get());
  for (const SDValue &Operand : Node.op_values()) {
    Fields.word(uint64_t(numberOf(*Operand.getNode())) << 32 |
                Operand.getResNo() << 1 | hasLine(*Operand.getNode()));
  }
  if (auto *Selected = dyn_cast<MachineSDNode>(&Node)) {
    for (const MachineMemOperand *Access : Selected->memoperands())
      AddAccess(*Access);
  } else if (auto *Memory = dyn_cast<MemSDNode>(&Node)) {
    AddAccess(*Memory->getMemOperand());
  }
  return Fields.Sum;
}

std::string DagNodes::detailsOf(const SDNode &Node) {
  return shortText([&](raw_ostream &Out) {
    // LLVM prints these three with an address, which no two runs share.
    if (auto *Block = dyn_cast<BasicBlockSDNode>(&Node)) {
      Out << '<' << printMBBReference(*Block->getBasicBlock()) << '>';
    } else if (auto *Source = dyn_cast<SrcValueSDNode>(&Node);
               Source && Source->getValue()) {
      Source->getValue()->printAsOperand(Out << '<', false, Slots);
      Out << '>';
    } else if (auto *Metadata = dyn_cast<MDNodeSDNode>(&Node);
               Metadata && Metadata->getMD()) {
      Out << "<!{...}>";
    } else {
      printMemoryOperandsWith(&Slots);
      Node.print_details(Out, &DAG);
      printMemoryOperandsWith(nullptr);
    }
  });
}

std::string DagNodes::operandText(const SDValue &Value) {
  const SDNode &Node = *Value.getNode();
  if (hasLine(Node)) {
    std::string Name = "t" + utostr(numberOf(Node));
    return Value.getResNo() ? Name + ':' + utostr(Value.getResNo()) : Name;
  }
  return shortText([&](raw_ostream &Out) {
    Node.print_types(Out << Node.getOperationName(&DAG) << ':', &DAG);
    Out << detailsOf(Node);
  });
}

NodeText DagNodes::textOf(const SDNode &Node) {
  NodeText Text;
  Text.Types =
      shortText([&](raw_ostream &Out) { Node.print_types(Out, &DAG); });
  Text.Opcode = Node.getOperationName(&DAG);
  Text.Details = detailsOf(Node);
  if (Node.isDivergent())
    Text.Details += " # D:1";
  for (const SDValue &Operand : Node.op_values())
    Text.Operands.push_back(operandText(Operand));
  Text.Location = indexOf(Node.getDebugLoc().get());
  return Text;
}

int DagNodes::indexOf(const DILocation *Location) {
  if (!Location)
    return -1;
  if (auto Known = LocationIndices.find(Location);
      Known != LocationIndices.end())
    return Known->second;
  int Caller = indexOf(Location->getInlinedAt());
  StringRef Digest;
  if (const DIFile *File = Location->getFile())
    if (auto Checksum = File->getChecksum();
        Checksum && Checksum->Kind == DIFile::CSK_MD5)
      Digest = Checksum->Value;
  // The names are written as IR has them between quotes.
  auto Escaped = [](StringRef Name) {
    return shortText([&](raw_ostream &Out) { printEscapedString(Name, Out); });
  };
  Locations.push_back(
      json::Array{Escaped(Location->getFilename()),
                  Escaped(Location->getDirectory()), Escaped(Digest),
                  Escaped(Location->getScope()->getSubprogram()->getName()),
                  Location->getLine(), Location->getColumn(), Caller});
  return LocationIndices[Location] = Locations.size() - 1;
}

void DagNodes::writeLocations(json::OStream &Out) const {
  Out.attributeArray("locations", [&] {
    for (const json::Value &Location : Locations)
      Out.value(Location);
  });
}

} // namespace px
