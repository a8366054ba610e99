// How the engine refuses a request, and how a run ends in a fatal error. Both
// cross to Python with a Cause. LLVM itself has only prose for these, which is
// classified here and nowhere else.
#pragma once

#include "Schema.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

#include <stdexcept>

namespace px {

class Log;

// LLVM is built without exceptions, so these are never thrown from a callback
// that LLVM calls.

/// The input does not parse or does not verify.
struct BadInput : std::runtime_error {
  Cause Why = Cause::Other;
  /// The line of the input that a parser stopped at, if one did.
  std::string Line;

  using runtime_error::runtime_error;
  explicit BadInput(const llvm::SMDiagnostic &Problem);
};

/// A pass, flag, plugin or target is wrong.
struct BadPipeline : std::runtime_error {
  Cause Why;
  /// The name that is wrong, if one is, and the names that would do.
  std::string Word;
  std::vector<std::string> Choices;

  explicit BadPipeline(const std::string &Message, Cause Why = Cause::Other,
                       std::string Word = "",
                       std::vector<std::string> Choices = {})
      : runtime_error(Message), Why(Why), Word(std::move(Word)),
        Choices(std::move(Choices)) {}
};

/// Throws BadPipeline for an error from one of PassBuilder's parsers.
void refuseIfUnparsed(llvm::Error Problem);

/// Where no Python is there to catch a refusal, makes a fatal error of it.
void exitIfRefused(llvm::function_ref<void()> Work);

/// Has running out of memory end the process with the schema's exit code.
void exitWhenOutOfMemory();
/// Has each fatal error add a FailureRow to Out, which must outlive the
/// process.
void logFatalErrors(Log &Out);
[[noreturn]] void fail(Cause Why, const llvm::Twine &Message,
                       llvm::StringRef Detail = "");

} // namespace px
