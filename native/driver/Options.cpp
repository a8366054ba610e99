#include "driver/Options.h"
#include "driver/Failures.h"

#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace px {

// -mcpu, -mattr and the other target options that opt has.
static codegen::RegisterCodeGenFlags CodeGenFlags;

void setOptions(const std::vector<std::string> &Flags) {
  // Parse the flags one at a time, to know which one is wrong.
  for (const std::string &Flag : Flags) {
    const char *Arguments[] = {"opt", Flag.c_str()};
    std::string ErrorText;
    raw_string_ostream Errors(ErrorText);
    if (cl::ParseCommandLineOptions(2, Arguments, "", &Errors))
      continue;
    StringRef Name = StringRef(Flag).ltrim('-').split('=').first;
    throw BadPipeline(ErrorText,
                      cl::getRegisteredOptions().count(Name)
                          ? Cause::BadOptionValue
                          : Cause::UnknownOption,
                      Name.str());
  }
}

std::vector<std::tuple<std::string, std::string, bool>> listOptions() {
  std::vector<std::tuple<std::string, std::string, bool>> Options;
  for (auto &[Name, Option] : cl::getRegisteredOptions())
    Options.emplace_back(Name.str(), Option->HelpStr.str(),
                         Option->getValueExpectedFlag() == cl::ValueRequired);
  return Options;
}

void printOptionValues() {
  for (auto &[Name, Option] : cl::getRegisteredOptions())
    Option->printOptionValue(Option->getOptionWidth(), /*Force=*/true);
  outs().flush();
}

} // namespace px
