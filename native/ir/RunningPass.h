// What a Python pass may reach, and the checks that keep its mistakes from
// being crashes. Python holds no pointer: it holds handles, which are numbers.
#pragma once

#include "ir/Validity.h"
#include "record/Identities.h"

#include "llvm/IR/PassManager.h"

#include <stdexcept>

namespace px {

/// It is raised in Python as the built-in exception that Kind names. Python
/// called what throws it, so it passes through none of LLVM's frames.
struct Mistake : std::runtime_error {
  const char *Kind;
  Mistake(const char *Kind, const llvm::Twine &Message)
      : runtime_error(Message.str()), Kind(Kind) {}
};
void requireType(bool Holds, const llvm::Twine &Message);
void require(bool Holds, const llvm::Twine &Message);

/// The low bits of a handle. See ValueKind in passexplorer/ir/values.py.
enum class ValueKind { Other, Argument, Block, Instruction, Function, Global };
/// A value keeps its handle for the whole run. Null has -1.
int64_t handleOf(llvm::Value *V);
/// What to say of a value that is about to be erased, if it is used after.
void noteErasing(llvm::Value &V, std::string Message);
/// Throws if the value has been erased.
llvm::Value &valueOf(int64_t Handle);

/// The function that it is in, or null if it is a constant or a global.
llvm::Function *ownerOf(llvm::Value &V);

class RunningPass {
public:
  /// Only is null for a module pass, and MAM for a function pass.
  RunningPass(const char *Name, llvm::Module &M, llvm::Function *Only,
              llvm::FunctionAnalysisManager &FAM,
              llvm::ModuleAnalysisManager *MAM, const Identities &Numbers);
  RunningPass(const RunningPass &) = delete;
  ~RunningPass();

  const char *Name;
  llvm::Module &M;
  llvm::Function *const Only;
  const Identities &Numbers;
  bool HasEdited = false;

  /// Call it just before an edit, when all else has been checked.
  void willEdit(llvm::Function &F, bool ChangesCFG = false);
  /// The same for an edit that leaves the CFG, and that keeps the function
  /// valid but for the instructions that are then given to noteEditOf().
  void willEditInstructions(llvm::Function &F);
  void noteEditOf(llvm::Instruction &I) { Validity.noteEditOf(I); }
  void willErase(llvm::Function &F);
  /// For analyses that read only the CFG, as it is now. Throws if there is
  /// none.
  llvm::FunctionAnalysisManager &cfgAnalysesOf(llvm::Function &F);
  /// For any analysis of the function as it is now. Throws if it is not valid.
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

RunningPass &running();

} // namespace px
