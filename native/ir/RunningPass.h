// The state of the Python pass that is running, and the checks that turn its
// mistakes into exceptions instead of crashes. Python never holds a pointer to
// IR: it holds "handles", which are numbers.
#pragma once

#include "ir/Validity.h"
#include "record/Identities.h"

#include "llvm/IR/PassManager.h"

#include <stdexcept>

namespace px {

/// A mistake made by a Python pass, raised in Python as the built-in exception
/// that Kind names. Only functions that Python calls directly throw it, so it
/// never unwinds through LLVM's frames.
struct UsageError : std::runtime_error {
  const char *Kind;
  UsageError(const char *Kind, const llvm::Twine &Message)
      : runtime_error(Message.str()), Kind(Kind) {}
};
/// Raises TypeError in Python unless Holds is true.
void requireType(bool Holds, const llvm::Twine &Message);
/// Raises ValueError in Python unless Holds is true.
void require(bool Holds, const llvm::Twine &Message);

/// The low bits of a handle. See ValueKind in passexplorer/ir/values.py.
enum class ValueKind { Other, Argument, Block, Instruction, Function, Global };
/// Returns the handle of V, which stays the same for the whole run, or -1 for
/// null.
int64_t handleOf(llvm::Value *V);
/// Sets the error message for any later use of V, which is about to be erased.
void noteErasing(llvm::Value &V, std::string Message);
/// Returns the value that a handle stands for. Throws if it has been erased.
llvm::Value &valueOf(int64_t Handle);

/// Returns the function that V is in, or null for a constant or a global.
llvm::Function *ownerOf(llvm::Value &V);

/// One run of a Python pass. It keeps LLVM's cached analyses up to date as the
/// pass edits.
class RunningPass {
public:
  /// OnlyFunction is null for a module pass, and MAM is null for a function
  /// pass.
  RunningPass(const char *Name, llvm::Module &M, llvm::Function *OnlyFunction,
              llvm::FunctionAnalysisManager &FAM,
              llvm::ModuleAnalysisManager *MAM, const Identities &Numbers);
  RunningPass(const RunningPass &) = delete;
  ~RunningPass();

  const char *Name;
  llvm::Module &M;
  llvm::Function *const OnlyFunction;
  const Identities &Numbers;
  bool HasEdited = false;

  /// Invalidates the analyses of F. Call it just before an edit, after all
  /// other checks. Throws if the pass may not edit F.
  void willEdit(llvm::Function &F, bool ChangesCFG = false);
  /// Like willEdit(), for an edit that keeps the CFG and can make only those
  /// instructions invalid that are then passed to noteEditOf().
  void willEditInstructions(llvm::Function &F);
  void noteEditOf(llvm::Instruction &I) { Validity.noteEditOf(I); }
  /// Forgets everything about a function that is about to be erased.
  void willErase(llvm::Function &F);
  /// Returns the manager to ask for analyses that read only the CFG. Throws if
  /// F is a declaration, or some block does not end in its one terminator.
  llvm::FunctionAnalysisManager &cfgAnalysesOf(llvm::Function &F);
  /// Returns the manager to ask for any analysis. Throws if F is not valid IR.
  llvm::FunctionAnalysisManager &analysesOf(llvm::Function &F);
  /// Sorts blocks or instructions into the module's order.
  void sort(std::vector<llvm::Value *> &Values);

private:
  void prepareForEdit(llvm::Function &F, bool ChangesCFG);

  ValidityChecker Validity;
  llvm::FunctionAnalysisManager &FAM;
  llvm::ModuleAnalysisManager *MAM;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> BlockOrder;
};

/// Returns the Python pass that is running. Throws if there is none.
RunningPass &runningPass();

} // namespace px
