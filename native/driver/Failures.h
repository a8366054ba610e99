// The exceptions with which a request is refused, and the fatal errors that end
// a run. Both reach Python with a Cause. LLVM describes its errors only in
// prose, which is classified here and nowhere else.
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
  /// The line of the input at which a parser stopped, if one did.
  std::string Line;

  using runtime_error::runtime_error;
  explicit BadInput(const llvm::SMDiagnostic &Problem);
};

/// A pass, flag, plugin or target is wrong.
struct BadPipeline : std::runtime_error {
  Cause Why;
  /// The name that is wrong, if there is one, and the names that would be
  /// valid.
  std::string Word;
  std::vector<std::string> Choices;

  explicit BadPipeline(const std::string &Message, Cause Why = Cause::Other,
                       std::string Word = "",
                       std::vector<std::string> Choices = {})
      : runtime_error(Message), Why(Why), Word(std::move(Word)),
        Choices(std::move(Choices)) {}
};

/// Throws BadPipeline if one of PassBuilder's parsers has returned an error.
void refuseIfUnparsed(llvm::Error Problem);

/// Runs Work, and turns a BadInput or BadPipeline into a fatal error. Use it
/// where no Python caller can catch the exception.
void exitIfRefused(llvm::function_ref<void()> Work);

/// Makes a failed allocation end the process with the exit code OutOfMemory.
void exitWhenOutOfMemory();
/// Makes each fatal error add a FailureRow to Out, which must never be
/// destroyed.
void logFatalErrors(Log &Out);
/// Ends the run with a fatal error. Why and Detail go into its FailureRow.
[[noreturn]] void fail(Cause Why, const llvm::Twine &Message,
                       llvm::StringRef Detail = "");

} // namespace px
