#include "Options.h"
#include "Request.h"

#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace px {

// -mcpu, -mattr and the other target options that opt has.
static codegen::RegisterCodeGenFlags CodeGenFlags;

void setOptions(const std::vector<std::string> &Flags) {
  std::vector<const char *> Arguments{"opt"};
  for (const std::string &Flag : Flags)
    Arguments.push_back(Flag.c_str());
  std::string Complaint;
  raw_string_ostream Errors(Complaint);
  if (!cl::ParseCommandLineOptions(Arguments.size(), Arguments.data(), "",
                                   &Errors))
    throw BadPipeline(Complaint);
}

std::vector<std::tuple<std::string, std::string>> listOptions() {
  std::vector<std::tuple<std::string, std::string>> Options;
  for (auto &[Name, Option] : cl::getRegisteredOptions())
    Options.emplace_back(Name.str(), Option->HelpStr.str());
  return Options;
}

void printOptionValues() {
  for (auto &[Name, Option] : cl::getRegisteredOptions())
    Option->printOptionValue(Option->getOptionWidth(), /*Force=*/true);
  outs().flush();
}

} // namespace px
