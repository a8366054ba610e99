#include "binding/ObjectCode.h"
#include "analysis/Disassembler.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/MC/MCInst.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/SymbolSize.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

#include <map>
#include <set>
#include <stdexcept>

using namespace llvm;
using namespace llvm::object;

namespace px {
namespace {

template <typename Type> Type valueOrThrow(Expected<Type> Result) {
  if (!Result)
    throw std::invalid_argument(toString(Result.takeError()));
  return std::move(*Result);
}

/// A section and an address. In an object file, sections may share addresses.
using Position = std::pair<SectionRef, uint64_t>;

/// The symbols at one position.
struct SymbolGroup {
  std::vector<std::string> Names;
  uint64_t Size = 0;
  bool IsFunction = false, IsWeak = false;
};

/// Returns a symbol without the hashes that rustc and ThinLTO put in it.
std::string withoutHashes(StringRef Symbol) {
  Symbol = Symbol.split(".llvm.").first;
  if (Symbol.starts_with("_R"))
    return demangle(Symbol);
  constexpr size_t HashLength = StringLiteral("17h0123456789abcdefE").size();
  if (Symbol.starts_with("_ZN") && Symbol.size() > HashLength &&
      Symbol.take_back(HashLength).starts_with("17h"))
    Symbol = Symbol.drop_back(HashLength);
  return Symbol.str();
}

/// Returns whether a name is one that the compiler numbered, as in .LCPI3_0.
bool isLabel(StringRef Name) {
  return Name.empty() || Name.starts_with(".L") || Name.starts_with("ltmp") ||
         Name.starts_with("l_.") || Name.starts_with("lCPI") ||
         Name.starts_with("anon.");
}

bool holdsData(const SectionRef &Section) {
  StringRef Name = valueOrThrow(Section.getName());
  // The tables that unwind the stack are neither code nor the program's data.
  if (Name.contains("eh_frame") || Name.contains("unwind") ||
      Name.contains("gcc_except_tab") || Name.starts_with(".ARM.ex"))
    return false;
  if (!isa<ELFObjectFileBase>(Section.getObject()))
    return !Section.isDebugSection() && (Section.isData() || Section.isBSS());
  return !Section.isText() &&
         (ELFSectionRef(Section).getFlags() & ELF::SHF_ALLOC);
}

/// Returns whether a section is for constants other than strings.
bool holdsConstants(const SectionRef &Section) {
  StringRef Name = valueOrThrow(Section.getName());
  return Name.starts_with(".rodata") && !Name.starts_with(".rodata.str");
}

class ObjectReader {
public:
  explicit ObjectReader(const ObjectFile &File) : File(File), Machine(File) {
    for (auto &[Symbol, Size] : computeSymbolSizes(File))
      addSymbol(Symbol, Size);
    // A linked program's relocations are the loader's, and are not in its code.
    if (File.isRelocatableObject())
      for (const SectionRef &Section : File.sections())
        addRelocations(Section);
  }

  void addFunctionsTo(std::vector<CodeOfFunction> &Functions) {
    std::vector<std::pair<Position, Description>> Described;
    for (auto &[Start, Defined] : Definitions)
      if (Defined.IsFunction)
        Described.emplace_back(Start, describeCode(Start, Defined.Size));
    // Only now is it known where each constant ends: at the next one.
    for (auto &[Start, Code] : Described) {
      for (const Position &Constant : Code.Constants)
        Code.Text += describeConstant(Constant, Start);
      const SymbolGroup &Defined = Definitions.at(Start);
      Functions.emplace_back(Defined.Names, Defined.Size, Defined.IsWeak,
                             xxh3_64bits(Code.Text));
    }
  }

private:
  /// The input of a function's digest: its code as text without addresses, and
  /// the unnamed constants that it loads.
  struct Description {
    std::string Text;
    std::vector<Position> Constants;
  };

  void addSymbol(const SymbolRef &Symbol, uint64_t Size) {
    section_iterator Section = valueOrThrow(Symbol.getSection());
    uint32_t Flags = valueOrThrow(Symbol.getFlags());
    if (Section == File.section_end() || (Flags & SymbolRef::SF_FormatSpecific))
      return;
    StringRef Name = valueOrThrow(Symbol.getName());
    if (isLabel(Name) || (File.isELF() && !Size))
      return;
    if (File.isMachO())
      Name.consume_front("_");
    Position Start(*Section, valueOrThrow(Symbol.getAddress()));
    Boundaries.insert(Start);
    SymbolGroup &Defined = Definitions[Start];
    Defined.Names.push_back(json::isUTF8(Name) ? Name.str()
                                               : json::fixUTF8(Name));
    Defined.Size = std::max(Defined.Size, Size);
    Defined.IsFunction |= Section->isText() && valueOrThrow(Symbol.getType()) ==
                                                   SymbolRef::ST_Function;
    Defined.IsWeak |= bool(Flags & SymbolRef::SF_Weak);
  }

  void addRelocations(const SectionRef &Section) {
    section_iterator Patched = valueOrThrow(Section.getRelocatedSection());
    if (Patched == File.section_end() ||
        !(Patched->isText() || holdsConstants(*Patched)))
      return;
    for (const RelocationRef &Relocation : Section.relocations())
      Relocations.emplace(
          Position(*Patched, Patched->getAddress() + Relocation.getOffset()),
          Relocation);
  }

  /// Adds to Code the symbol or constant at Target, but not its address.
  void describeTarget(Position Target, Description &Code) {
    auto After = Definitions.upper_bound(Target);
    if (After != Definitions.begin()) {
      auto &[Start, Defined] = *std::prev(After);
      uint64_t Offset = Target.second - Start.second;
      if (Start.first == Target.first && Offset < Defined.Size) {
        Code.Text +=
            withoutHashes(*min_element(Defined.Names)) + utostr(Offset);
        return;
      }
    }
    if (holdsConstants(Target.first) && File.isRelocatableObject()) {
      Boundaries.insert(Target);
      Code.Constants.push_back(Target);
    }
  }

  int64_t addendOf(const RelocationRef &Relocation) const {
    if (!File.isELF())
      return 0;
    return expectedToStdOptional(ELFRelocationRef(Relocation).getAddend())
        .value_or(0);
  }

  /// Returns the bytes of an unnamed constant, without the padding after it.
  /// For a jump table, it adds where in Function each entry leads.
  std::string describeConstant(Position Start, Position Function) const {
    StringRef Contents = valueOrThrow(Start.first.getContents());
    auto Next = Boundaries.upper_bound(Start);
    if (Next != Boundaries.end() && Next->first == Start.first)
      Contents = Contents.take_front(Next->second);
    std::string Text = Contents.substr(Start.second).rtrim('\0').str();
    uint64_t Last = std::max<uint64_t>(Start.second, Contents.size());
    auto End = Relocations.lower_bound({Start.first, Last});
    for (auto &[Place, Entry] :
         make_range(Relocations.lower_bound(Start), End)) {
      symbol_iterator Symbol = Entry.getSymbol();
      if (Symbol != File.symbol_end() && valueOrThrow(Symbol->getSection()) ==
                                             section_iterator(Function.first))
        Text += "," + itostr(valueOrThrow(Symbol->getAddress()) +
                             addendOf(Entry) - Function.second);
    }
    return Text;
  }

  /// Adds a relocation's type and target to Code. The target's offset is the
  /// addend plus Bias.
  void describeRelocation(const RelocationRef &Relocation, int64_t Bias,
                          Description &Code) {
    Code.Text += utostr(Relocation.getType());
    symbol_iterator Symbol = Relocation.getSymbol();
    if (Symbol == File.symbol_end())
      return;
    int64_t Addend = addendOf(Relocation);
    section_iterator Section = valueOrThrow(Symbol->getSection());
    StringRef Name = valueOrThrow(Symbol->getName());
    bool IsOfSection = valueOrThrow(Symbol->getType()) == SymbolRef::ST_Debug;
    if (Section != File.section_end() && (IsOfSection || isLabel(Name)))
      describeTarget(
          {*Section, valueOrThrow(Symbol->getAddress()) + Addend + Bias}, Code);
    else
      Code.Text += withoutHashes(Name) + itostr(Addend + Bias);
  }

  /// Returns the address that an instruction refers to by its distance.
  std::optional<uint64_t> relativeTarget(const MCInst &Instruction,
                                         uint64_t Address, uint64_t Size) {
    uint64_t Target = 0;
    if (!Machine.Analysis)
      return std::nullopt;
    if ((Machine.Analysis->isCall(Instruction) ||
         Machine.Analysis->isBranch(Instruction)) &&
        Machine.Analysis->evaluateBranch(Instruction, Address, Size, Target))
      return Target;
    if (File.getArch() != Triple::x86_64)
      return std::nullopt;
    return Machine.Analysis->evaluateMemoryOperandAddress(
        Instruction, Machine.CPU.get(), Address, Size);
  }

  /// Describes an instruction whose distance to its target has been filled in.
  void describeResolved(const MCInst &Instruction, Position Next,
                        uint64_t Target, Description &Code) {
    Code.Text += Machine.Instructions->getName(Instruction.getOpcode());
    for (const MCOperand &Operand : Instruction) {
      if (Operand.isReg())
        Code.Text += utostr(Operand.getReg().id());
      else if (Operand.isImm() && File.getArch() == Triple::x86_64 &&
               Next.second + Operand.getImm() != Target)
        Code.Text += itostr(Operand.getImm());
    }
    if (File.isRelocatableObject())
      return describeTarget({Next.first, Target}, Code);
    for (const SectionRef &Section : File.sections())
      if (Section.getAddress() &&
          Target - Section.getAddress() < Section.getSize())
        return describeTarget({Section, Target}, Code);
  }

  Description describeCode(Position Start, uint64_t Length) {
    auto [Section, First] = Start;
    StringRef Bytes = valueOrThrow(Section.getContents())
                          .substr(First - Section.getAddress(), Length);
    Description Code;
    auto Relocation = Relocations.lower_bound(Start);
    for (uint64_t Address = First; !Bytes.empty();) {
      MCInst Instruction;
      uint64_t Size = 0;
      std::optional<uint64_t> Target;
      if (Machine.Decoder &&
          Machine.Decoder->getInstruction(Instruction, Size,
                                          arrayRefFromStringRef(Bytes), Address,
                                          nulls()))
        Target = relativeTarget(Instruction, Address, Size);
      Size = std::clamp<uint64_t>(Size, 1, Bytes.size());
      Position Next(Section, Address + Size);
      auto IsPatched = [&] {
        return Relocation != Relocations.end() && Relocation->first < Next;
      };
      // The assembler itself fills in a call of a static function.
      if (Target && *Target - First >= Length && !IsPatched())
        describeResolved(Instruction, Next, *Target, Code);
      else
        Code.Text += Bytes.take_front(Size);
      for (; IsPatched(); ++Relocation) {
        // On x86 a distance is counted from the end of the instruction.
        bool IsBiased = Target && File.getArch() == Triple::x86_64;
        int64_t Bias = IsBiased ? Next.second - Relocation->first.second : 0;
        describeRelocation(Relocation->second, Bias, Code);
      }
      Address += Size;
      Bytes = Bytes.drop_front(Size);
    }
    return Code;
  }

  const ObjectFile &File;
  Disassembler Machine;
  std::map<Position, SymbolGroup> Definitions;
  std::multimap<Position, RelocationRef> Relocations;
  /// Where a symbol or an unnamed constant starts.
  std::set<Position> Boundaries;
};

} // namespace

std::tuple<std::vector<CodeOfFunction>, uint64_t>
objectCode(const std::string &Path) {
  std::vector<CodeOfFunction> Functions;
  uint64_t DataBytes = 0;
  auto Read = [&](const ObjectFile &File) {
    ObjectReader(File).addFunctionsTo(Functions);
    for (const SectionRef &Section : File.sections())
      DataBytes += holdsData(Section) ? Section.getSize() : 0;
  };
  OwningBinary<Binary> File = valueOrThrow(createBinary(Path));
  if (auto *Library = dyn_cast<Archive>(File.getBinary())) {
    std::vector<std::unique_ptr<Binary>> Members;
    Error Problem = Error::success();
    for (const Archive::Child &Child : Library->children(Problem))
      if (auto Member = expectedToStdOptional(Child.getAsBinary()))
        Members.push_back(std::move(*Member));
    if (Problem)
      throw std::invalid_argument(toString(std::move(Problem)));
    for (const auto &Member : Members)
      if (auto *Object = dyn_cast<ObjectFile>(Member.get()))
        Read(*Object);
  } else if (auto *Object = dyn_cast<ObjectFile>(File.getBinary())) {
    Read(*Object);
  } else {
    throw std::invalid_argument("it is not an object file");
  }
  return {Functions, DataBytes};
}

} // namespace px
