// Defines the Python module passexplorer._matching, whose interface is
// described in passexplorer/_matching.pyi.
//
// Unlike _native, this module runs in the user's kernel, so no input may crash
// it. It only compares text, and uses nothing of LLVM but its containers.
#include "matching/Lines.h"
#include "matching/LoopSplicer.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace px;
using llvm::StringRef;
using std::string_view;

namespace {

/// A ReaderHost that calls the methods of a Python object.
class PythonHost final : public ReaderHost {
public:
  explicit PythonHost(nb::handle Reader) : Reader(Reader) {}

  uint32_t string(StringRef Text) override {
    return callCached(Strings, "string", Text);
  }
  uint32_t name(StringRef Operand) override {
    return call<uint32_t>("name", Operand);
  }
  uint32_t callee(StringRef Operand) override {
    return callCached(Callees, "callee", Operand);
  }
  std::string operand(StringRef Name) override {
    return call<std::string>("operand", Name);
  }
  std::string machineOpcode(StringRef Instruction) override {
    return call<std::string>("machine_opcode", Instruction);
  }
  void tick() override { Reader.attr("tick")(); }

private:
  template <typename T> T call(const char *Method, StringRef Text) {
    return nb::cast<T>(Reader.attr(Method)(string_view(Text)));
  }

  /// Calls Method once for each distinct Text, and keeps the results in Known.
  uint32_t callCached(llvm::StringMap<uint32_t> &Known, const char *Method,
                      StringRef Text) {
    auto [Entry, IsNew] = Known.try_emplace(Text);
    if (IsNew)
      Entry->second = call<uint32_t>(Method, Text);
    return Entry->second;
  }

  nb::handle Reader;
  llvm::StringMap<uint32_t> Strings, Callees;
};

template <typename Container> nb::bytes bytesOf(const Container &C) {
  return nb::bytes(C.data(), C.size() * sizeof(*C.data()));
}

/// Returns the nodes in the form of `Packed` in
/// passexplorer/runners/log/tables.py, or None if there are none.
nb::object packNodes(const Nodes &Delta) {
  if (Delta.empty())
    return nb::none();
  llvm::SmallVector<uint32_t> Rows, Numbers;
  std::string Text;
  for (const DumpNode &N : Delta) {
    Rows.append({N.Id, N.Name, uint32_t(N.Children.size()),
                 uint32_t(N.Links.size()), uint32_t(N.Text.size())});
    Numbers.append(N.Children);
    Numbers.append(N.Links);
    Text += N.Text;
  }
  return nb::make_tuple(bytesOf(Rows), bytesOf(Numbers), bytesOf(Text));
}

nb::tuple packNodes(const Revision &R) {
  return nb::make_tuple(packNodes(R.Edits), packNodes(R.Findings));
}

void bindFunction(nb::module_ &M) {
  using Parts = std::vector<std::string>;
  nb::class_<LoggedFunction>(M, "Function")
      .def(nb::init<LogNumbering &, uint32_t>(), nb::keep_alive<1, 2>())
      .def_rw("keeps_numbers", &LoggedFunction::KeepsNumbers)
      .def_prop_ro("size", &LoggedFunction::size)
      .def_prop_ro("is_machine_code", &LoggedFunction::isMachineCode)
      .def_prop_ro("first_line",
                   [](LoggedFunction &F) { return string_view(F.firstLine()); })
      .def(
          "read",
          [](LoggedFunction &F, string_view FirstLine, string_view Body,
             Definitions *Dump, string_view Name, nb::handle Reader) {
            PythonHost H(Reader);
            return packNodes(F.read(FirstLine, Body, Dump, Name, H));
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("read_machine_code",
           [](LoggedFunction &F, string_view FirstLine, string_view Body,
              bool SharesNumbers, nb::handle Reader) {
             PythonHost H(Reader);
             return packNodes(
                 F.readMachineCode(FirstLine, Body, SharesNumbers, H));
           })
      .def("read_loop",
           [](LoggedFunction &F, const Parts &Loop, string_view Pass,
              nb::handle Reader) {
             PythonHost H(Reader);
             SpliceResult S = LoopSplicer(F, Loop, Pass, H).splice();
             return nb::make_tuple(packNodes(S.Changes), S.Header, S.IsEdited);
           })
      .def("lose_loop",
           [](LoggedFunction &F, string_view Header, string_view Pass,
              nb::handle Reader) {
             PythonHost H(Reader);
             return packNodes(F.loseLoop(Header, Pass, H));
           })
      .def("share_of",
           [](LoggedFunction &F, const Parts &Loop, nb::handle Reader) {
             PythonHost H(Reader);
             return fractionShared(F.blocks(), LoopBlocks(Loop, 0, H));
           });
}

} // namespace

NB_MODULE(_matching, M) {
  M.def("common", [](const std::vector<Key> &A, const std::vector<Key> &B,
                     nb::handle Tick) {
    return commonSubsequence(A, B, [&] { Tick(); });
  });
  M.def("has_padded_line",
        [](string_view Text) { return hasPaddedLine(Text); });
  M.def("unindented_lines",
        [](string_view Text) { return unindentedLines(Text); });
  nb::class_<LogNumbering>(M, "Numbering")
      .def(nb::init<>())
      .def("fresh_id", &LogNumbering::freshId)
      .def("take_metadata", [](LogNumbering &Log) {
        return packNodes(std::exchange(Log.NewDefinitions, {}));
      });
  nb::class_<Definitions>(M, "Definitions")
      .def(nb::init<LogNumbering &, string_view, std::vector<std::string>>(),
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("spelled",
           [](Definitions &Dump, string_view Line, string_view Owner) {
             return Dump.withLastingNumbers(Line, Owner);
           });
  bindFunction(M);
}
