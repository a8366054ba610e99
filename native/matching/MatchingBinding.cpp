// passexplorer._matching, which passexplorer/_matching.pyi describes.
//
// Unlike _native, it runs in the kernel. It only compares text: of LLVM it has
// the containers alone, and no text may make it crash.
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

class PythonHost final : public Host {
public:
  explicit PythonHost(nb::handle Own) : Own(Own) {}

  uint32_t string(StringRef Text) override {
    return remembered(Strings, "string", Text);
  }
  uint32_t name(StringRef Operand) override {
    return call<uint32_t>("name", Operand);
  }
  uint32_t callee(StringRef Operand) override {
    return remembered(Callees, "callee", Operand);
  }
  std::string operand(StringRef Name) override {
    return call<std::string>("operand", Name);
  }
  std::string machineOpcode(StringRef Instruction) override {
    return call<std::string>("machine_opcode", Instruction);
  }
  void tick() override { Own.attr("tick")(); }

private:
  template <typename T> T call(const char *Method, StringRef Text) {
    return nb::cast<T>(Own.attr(Method)(string_view(Text)));
  }

  uint32_t remembered(llvm::StringMap<uint32_t> &Known, const char *Method,
                      StringRef Text) {
    auto [Entry, IsNew] = Known.try_emplace(Text);
    if (IsNew)
      Entry->second = call<uint32_t>(Method, Text);
    return Entry->second;
  }

  nb::handle Own;
  llvm::StringMap<uint32_t> Strings, Callees;
};

template <typename Container> nb::bytes bytesOf(const Container &C) {
  return nb::bytes(C.data(), C.size() * sizeof(*C.data()));
}

/// As `Packed` in passexplorer/runners/log/tables.py, or None if there are none.
nb::object packed(const Nodes &Delta) {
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

nb::tuple packed(const Revision &R) {
  return nb::make_tuple(packed(R.Edits), packed(R.Findings));
}

void bindFunction(nb::module_ &M) {
  using Parts = std::vector<std::string>;
  nb::class_<LoggedFunction>(M, "Function")
      .def(nb::init<Numbering &, uint32_t>(), nb::keep_alive<1, 2>())
      .def_rw("keeps_numbers", &LoggedFunction::KeepsNumbers)
      .def_prop_ro("size", &LoggedFunction::size)
      .def_prop_ro("is_machine_code", &LoggedFunction::isMachineCode)
      .def_prop_ro("first_line",
                   [](LoggedFunction &F) { return string_view(F.firstLine()); })
      .def(
          "read",
          [](LoggedFunction &F, string_view FirstLine, string_view Body,
             Definitions *Dump, string_view Name, nb::handle Own) {
            PythonHost H(Own);
            return packed(F.read(FirstLine, Body, Dump, Name, H));
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("read_machine_code",
           [](LoggedFunction &F, string_view FirstLine, string_view Body,
              bool SharesNumbers, nb::handle Own) {
             PythonHost H(Own);
             return packed(
                 F.readMachineCode(FirstLine, Body, SharesNumbers, H));
           })
      .def("read_loop",
           [](LoggedFunction &F, const Parts &Loop, string_view Pass,
              nb::handle Own) {
             PythonHost H(Own);
             Splice S = LoopSplicer(F, Loop, Pass, H).splice();
             return nb::make_tuple(packed(S.Changes), S.Header, S.IsEdited);
           })
      .def("lose_loop",
           [](LoggedFunction &F, string_view Header, string_view Pass,
              nb::handle Own) {
             PythonHost H(Own);
             return packed(F.loseLoop(Header, Pass, H));
           })
      .def("share_of",
           [](LoggedFunction &F, const Parts &Loop, nb::handle Own) {
             PythonHost H(Own);
             return shareIn(F.blocks(), LoopBlocks(Loop, 0, H));
           });
}

} // namespace

NB_MODULE(_matching, M) {
  M.def("common",
        [](const std::vector<Key> &A, const std::vector<Key> &B,
           nb::handle Tick) { return common(A, B, [&] { Tick(); }); });
  M.def("has_padded_line",
        [](string_view Text) { return hasPaddedLine(Text); });
  M.def("unindented_lines",
        [](string_view Text) { return unindentedLines(Text); });
  nb::class_<Numbering>(M, "Numbering")
      .def(nb::init<>())
      .def("fresh_id", &Numbering::freshId)
      .def("take_metadata", [](Numbering &Log) {
        return packed(std::exchange(Log.Defined, {}));
      });
  nb::class_<Definitions>(M, "Definitions")
      .def(nb::init<Numbering &, string_view, std::vector<std::string>>(),
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("spelled",
           [](Definitions &Dump, string_view Line, string_view Owner) {
             return Dump.spelled(Line, Owner);
           });
  bindFunction(M);
}
