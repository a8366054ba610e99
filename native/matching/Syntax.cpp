#include "matching/Syntax.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace px {
namespace {

constexpr StringLiteral RecordPrefix = "    #dbg_";
constexpr StringLiteral PredecessorsPrefix = "  ; preds";

bool isWordPart(char C) { return isAlnum(C) || C == '_' || !isASCII(C); }

/// Returns the sigil and name at the front of Text, or an empty string.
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

/// Returns the local name or Hole at the front of Text if Next follows it, and
/// otherwise an empty string.
StringRef localBefore(StringRef Text, StringRef Next) {
  StringRef Name = Text.starts_with(Hole)  ? Text.take_front()
                   : Text.starts_with('%') ? nameAt(Text)
                                           : "";
  return Text.substr(Name.size()).starts_with(Next) ? Name : "";
}

/// Advances Text to the next occurrence of Mark, and returns whether there is
/// one.
bool seek(StringRef &Text, StringRef Mark) {
  Text = Text.substr(Text.find(Mark));
  return !Text.empty();
}

/// Returns whether Line belongs to the same statement as the line Above it.
bool continuesStatement(StringRef Line, StringRef Above, Language L) {
  if (L == Language::Machine)
    return Line.starts_with("  successors: ") ||
           Line.starts_with("  liveins: ");
  return Above.starts_with(RecordPrefix) || Line.starts_with("  ]") ||
         (Line.starts_with("    ") && !Line.starts_with(RecordPrefix));
}

/// Returns the value of the switch case with which Front ends, or an empty
/// string.
StringRef caseBefore(StringRef Front) {
  StringRef Line = Front.rsplit('\n').second;
  if (!Line.consume_front("    i") || !Line.consume_back(", "))
    return "";
  return Line.split(' ').second;
}

/// Returns the label of a switch's edge, given what caseBefore() returned.
StringRef labelOfCase(StringRef Case) {
  if (Case.empty())
    return "default";
  if (Case == "true")
    return "1";
  if (Case == "false")
    return "0";
  return Case;
}

/// Implements calleeOf() for machine code, where a call is recognised by its
/// register mask.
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

/// Returns the `bb.N` at the front of Text, or an empty string.
StringRef machineNumberAt(StringRef Text) {
  size_t Digits = Text.substr(3).take_while(isDigit).size();
  return Text.take_front(Text.starts_with("bb.") && Digits ? 3 + Digits : 0);
}

} // namespace

SmallVector<StringRef, 16> splitStatements(StringRef Block, Language L) {
  SmallVector<StringRef, 16> Statements;
  StringRef Above;
  for (StringRef Line : split(Block, '\n')) {
    if (!Statements.empty() && continuesStatement(Line, Above, L))
      Statements.back() = {Statements.back().begin(),
                           size_t(Line.end() - Statements.back().begin())};
    else if (Statements.empty() || !Line.empty())
      Statements.push_back(Line);
    Above = Line;
  }
  if (Statements.empty())
    Statements.emplace_back();
  return Statements;
}

std::string plainLabel(StringRef Line) {
  std::string Label = "%";
  size_t Offset = Line.find(PredecessorsPrefix);
  if (Offset == StringRef::npos)
    Line.consume_back("  ; No predecessors!");
  Label += Line.take_front(Offset).rtrim(' ');
  Label += Line.substr(Offset);
  return Label;
}

InstructionStart parseInstructionStart(StringRef Instruction) {
  InstructionStart Start;
  StringRef Rest = Instruction;
  while (Rest.starts_with(RecordPrefix) && Rest.contains('\n'))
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
  for (size_t Offset; (Offset = Mask.find('!')) != StringRef::npos;) {
    StringRef Front = Mask.take_front(Offset),
              Kind = nameAt(Mask.substr(Offset));
    StringRef Rest = Mask.substr(Offset + Kind.size());
    bool IsAttachment = !Kind.empty() && Front.ends_with(", ") &&
                        Rest.consume_front(" ") && Rest.starts_with(Hole);
    Core += IsAttachment ? Front.drop_back(2) : Mask.take_front(Offset + 1);
    Mask = IsAttachment ? Rest.substr(1) : Mask.substr(Offset + 1);
  }
  Core += Mask;
  return Core;
}

StringRef labelOf(StringRef Block) { return localBefore(Block, ":"); }

SmallVector<StringRef> predecessorsOf(StringRef Label) {
  SmallVector<StringRef> Names;
  seek(Label, PredecessorsPrefix);
  while (seek(Label, "%")) {
    StringRef Name = nameAt(Label);
    if (!Name.empty())
      Names.push_back(Name);
    Label = Label.substr(std::max<size_t>(Name.size(), 1));
  }
  return Names;
}

SmallVector<Successor> successorsOf(StringRef Terminator) {
  SmallVector<Successor> Successors;
  StringRef Opcode = parseInstructionStart(Terminator).Opcode;
  for (StringRef Rest = Terminator, Front = Rest; seek(Rest, "label %");
       Front = Rest) {
    StringRef Case = caseBefore(Front.drop_back(Rest.size()));
    Rest = Rest.split(' ').second;
    StringRef Name = nameAt(Rest);
    Rest = Rest.substr(Name.size());
    if (!Name.empty())
      Successors.push_back(
          {Name, Opcode == "switch" ? labelOfCase(Case) : StringRef("")});
  }
  if (Successors.size() == 2 && Opcode == "br") {
    Successors[0].Label = "true";
    Successors[1].Label = "false";
  } else if (Successors.size() == 2 && Opcode == "invoke") {
    Successors[1].Label = "unwind";
  } else if (!Successors.empty() && Opcode == "catchswitch" &&
             Terminator.contains(" unwind label ")) {
    // The unwind destination is the first successor, but is printed last.
    std::rotate(Successors.begin(), Successors.end() - 1, Successors.end());
  }
  return Successors;
}

std::optional<StringRef> calleeOf(StringRef Instruction, Language L) {
  if (L == Language::Machine)
    return machineCalleeOf(Instruction);
  InstructionStart Start = parseInstructionStart(Instruction);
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
  StringRef Line = Block.split('\n').first.split(PredecessorsPrefix).first;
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
  SmallVector<Successor> Successors;
  StringRef Line = Label.split("\n  successors: ").second.split('\n').first;
  while (seek(Line, "%")) {
    Line = Line.substr(1);
    if (StringRef Number = machineNumberAt(Line); !Number.empty())
      Successors.push_back({Number, ""});
  }
  return Successors;
}

} // namespace px
