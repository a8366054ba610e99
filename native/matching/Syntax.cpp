#include "matching/Syntax.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {
namespace {

constexpr StringLiteral Record = "    #dbg_";
constexpr StringLiteral Predecessors = "  ; preds";

bool isWordPart(char C) { return isAlnum(C) || C == '_' || !isASCII(C); }

/// The front of `Text`, if that is a sigil and a name; or else empty.
StringRef nameAt(StringRef Text) {
  StringRef Rest = Text.substr(1);
  if (Rest.starts_with('"')) {
    size_t End = Rest.find('"', 1);
    return Text.take_front(End == StringRef::npos ? 0 : End + 2);
  }
  size_t End = 1;
  while (End < Text.size() &&
         (isWordPart(Text[End]) || is_contained({'-', '.', '$'}, Text[End])))
    ++End;
  return Text.take_front(End > 1 ? End : 0);
}

/// The local name or the hole at the front of `Text`, if `Next` follows it.
StringRef localBefore(StringRef Text, StringRef Next) {
  StringRef Name = Text.starts_with(Hole)  ? Text.take_front()
                   : Text.starts_with('%') ? nameAt(Text)
                                           : "";
  return Text.substr(Name.size()).starts_with(Next) ? Name : "";
}

/// Moves `Text` on to the next `Mark`, and says whether there is one.
bool seek(StringRef &Text, StringRef Mark) {
  Text = Text.substr(Text.find(Mark));
  return !Text.empty();
}

bool continues(StringRef Line, StringRef Above, Language L) {
  if (L == Language::Machine)
    return Line.starts_with("  successors: ") ||
           Line.starts_with("  liveins: ");
  return Above.starts_with(Record) || Line.starts_with("  ]") ||
         (Line.starts_with("    ") && !Line.starts_with(Record));
}

/// The value of the switch's case that ends with `Front`, or empty.
StringRef caseBefore(StringRef Front) {
  StringRef Line = Front.rsplit('\n').second;
  if (!Line.consume_front("    i") || !Line.consume_back(", "))
    return "";
  return Line.split(' ').second;
}

std::optional<StringRef> machineCalleeOf(StringRef Text) {
  if (!Text.contains("<regmask") && !Text.contains("CustomRegMask"))
    return std::nullopt;
  for (; !Text.empty(); Text = Text.substr(1)) {
    if (Text[0] != ' ' && Text[0] != ')')
      continue;
    StringRef Operand = Text.substr(1);
    if (Operand.starts_with('&'))
      return std::nullopt;
    if (Operand.starts_with('@') && !nameAt(Operand).empty())
      return nameAt(Operand);
  }
  return "";
}

StringRef machineNumberAt(StringRef Text) {
  size_t Digits = Text.substr(3).take_while(isDigit).size();
  return Text.take_front(Text.starts_with("bb.") && Digits ? 3 + Digits : 0);
}

} // namespace

SmallVector<StringRef, 16> piecesOf(StringRef Block, Language L) {
  SmallVector<StringRef, 16> Pieces;
  StringRef Above;
  for (StringRef Line : split(Block, '\n')) {
    if (!Pieces.empty() && continues(Line, Above, L))
      Pieces.back() = {Pieces.back().begin(),
                       size_t(Line.end() - Pieces.back().begin())};
    else if (Pieces.empty() || !Line.empty())
      Pieces.push_back(Line);
    Above = Line;
  }
  if (Pieces.empty())
    Pieces.emplace_back();
  return Pieces;
}

std::string plainLabel(StringRef Line) {
  std::string Label = "%";
  size_t At = Line.find(Predecessors);
  if (At == StringRef::npos)
    Line.consume_back("  ; No predecessors!");
  Label += Line.take_front(At).rtrim(' ');
  Label += Line.substr(At);
  return Label;
}

InstructionStart startOf(StringRef Instruction) {
  InstructionStart Start;
  StringRef Rest = Instruction;
  while (Rest.starts_with(Record) && Rest.contains('\n'))
    Rest = Rest.split('\n').second;
  Start.Records = Instruction.drop_back(Rest.size());
  if (Rest.consume_front("  ")) {
    Start.Result = localBefore(Rest, " = ");
    Rest = Rest.substr(Start.Result.empty() ? 0 : Start.Result.size() + 3);
    for (StringRef Word : {"tail ", "musttail ", "notail "})
      Rest.consume_front(Word);
    Start.Opcode = Rest.take_while(isWordPart);
  }
  Start.Rest = Rest.substr(Start.Opcode.size());
  return Start;
}

SmallString<128> withoutAttachments(StringRef Mask) {
  SmallString<128> Core;
  for (size_t At; (At = Mask.find('!')) != StringRef::npos;) {
    StringRef Front = Mask.take_front(At), Kind = nameAt(Mask.substr(At));
    StringRef Rest = Mask.substr(At + Kind.size());
    bool IsAttachment = !Kind.empty() && Front.ends_with(", ") &&
                        Rest.consume_front(" ") && Rest.starts_with(Hole);
    Core += IsAttachment ? Front.drop_back(2) : Mask.take_front(At + 1);
    Mask = IsAttachment ? Rest.substr(1) : Mask.substr(At + 1);
  }
  Core += Mask;
  return Core;
}

StringRef labelOf(StringRef Block) { return localBefore(Block, ":"); }

SmallVector<StringRef> predecessorsOf(StringRef Label) {
  SmallVector<StringRef> Names;
  seek(Label, Predecessors);
  while (seek(Label, "%")) {
    StringRef Name = nameAt(Label);
    if (!Name.empty())
      Names.push_back(Name);
    Label = Label.substr(std::max<size_t>(Name.size(), 1));
  }
  return Names;
}

SmallVector<Successor> successorsOf(StringRef Terminator) {
  SmallVector<Successor> Found;
  StringRef Opcode = startOf(Terminator).Opcode;
  for (StringRef Rest = Terminator, Front = Rest; seek(Rest, "label %");
       Front = Rest) {
    StringRef Case = caseBefore(Front.drop_back(Rest.size()));
    Rest = Rest.split(' ').second;
    StringRef Name = nameAt(Rest);
    Rest = Rest.substr(Name.size());
    if (!Name.empty())
      Found.push_back({Name, Opcode != "switch" ? ""
                             : Case.empty()     ? "default"
                             : Case == "true"   ? "1"
                             : Case == "false"  ? "0"
                                                : Case});
  }
  if (Found.size() == 2 && Opcode == "br") {
    Found[0].Label = "true";
    Found[1].Label = "false";
  } else if (Found.size() == 2 && Opcode == "invoke") {
    Found[1].Label = "unwind";
  } else if (!Found.empty() && Opcode == "catchswitch" &&
             Terminator.contains(" unwind label ")) {
    // Its first successor is printed last.
    std::rotate(Found.begin(), Found.end() - 1, Found.end());
  }
  return Found;
}

std::optional<StringRef> calleeOf(StringRef Instruction, Language L) {
  if (L == Language::Machine)
    return machineCalleeOf(Instruction);
  InstructionStart Start = startOf(Instruction);
  if (!is_contained({"call", "invoke", "callbr"}, Start.Opcode) ||
      !Instruction.contains('('))
    return std::nullopt;
  for (StringRef Rest = Start.Rest; !Rest.empty(); Rest = Rest.substr(1)) {
    if (Rest.starts_with(" asm "))
      return std::nullopt;
    if (Rest[0] != '@' && Rest[0] != '%')
      continue;
    StringRef Name = nameAt(Rest);
    if (!Name.empty() && Rest.substr(Name.size()).starts_with('('))
      return Rest[0] == '@' ? Name : "";
  }
  return "";
}

MachineLabel machineLabelOf(StringRef Block) {
  StringRef Line = Block.split('\n').first.split(Predecessors).first;
  auto [Name, Properties] = Line.split(" (");
  StringRef Number = machineNumberAt(Line);
  if (Number.empty() || (Properties.empty() && !Name.consume_back(":")))
    return {};
  StringRef Origin = Name.substr(Number.size());
  Origin.consume_front(".");
  if (Origin.empty() && Properties.consume_front("%ir-block."))
    Origin = Properties.take_while(isDigit);
  return {Name, Number, Origin};
}

SmallVector<Successor> machineSuccessorsOf(StringRef Label) {
  SmallVector<Successor> Found;
  StringRef Line = Label.split("\n  successors: ").second.split('\n').first;
  while (seek(Line, "%")) {
    Line = Line.substr(1);
    if (StringRef Number = machineNumberAt(Line); !Number.empty())
      Found.push_back({Number, ""});
  }
  return Found;
}

} // namespace px
