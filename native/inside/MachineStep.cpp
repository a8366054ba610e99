#include "inside/MachineStep.h"
#include "driver/Failures.h"
#include "jobs/Job.h"
#include "record/PrintedText.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace px {

bool fromJSON(const json::Value &Value, WantedStep &Wanted, json::Path Where) {
  json::ObjectMapper Fields(Value, Where);
  return Fields && Fields.map("pass", Wanted.Pass) &&
         Fields.map("function", Wanted.Function) &&
         Fields.map("earlier", Wanted.Earlier) &&
         Fields.map("empties_others", Wanted.EmptiesOthers) &&
         Fields.map("starts_at_selection", Wanted.StartsAtSelection);
}

MachineCode::MachineCode(Compilation &Run) : Run(Run) {
  addMachineListener(*this);
}

std::vector<MachineFunction *> MachineCode::functionsOf(const Step &S) const {
  std::vector<MachineFunction *> Functions;
  auto Add = [&](const Function &F) {
    if (MachineFunction *MF = Run.Back->machineCode().getMachineFunction(F))
      Functions.push_back(MF);
  };
  for (Value *F : S.Functions)
    if (F)
      Add(*cast<Function>(F));
  if (S.Functions.empty())
    for (const Function &F : Run.module())
      if (Run.Steps.Followed.includes(F))
        Add(F);
  return Functions;
}

unsigned MachineCode::numberOf(const MachineInstr &MI) {
  unsigned &Number = Numbers[&MI];
  if (!Number)
    Number = ++LastNumber;
  return Number;
}

int MachineCode::positionOf(const MachineInstr &MI) {
  return Positions.lookup_or(Numbers.lookup(&MI), -1);
}

std::string MachineCode::textOf(const MachineInstr &MI) {
  const MachineFunction &MF = *MI.getMF();
  if (!Slots)
    Slots.emplace(&Run.module(), /*ShouldInitializeAllMetadata=*/false);
  Slots->incorporateFunction(MF.getFunction());
  return printed([&](raw_ostream &Out) {
    MI.print(Out, *Slots, /*IsStandalone=*/false, /*SkipOpers=*/false,
             /*SkipDebugLoc=*/true, /*AddNewLine=*/false,
             MF.getSubtarget().getInstrInfo());
  });
}

json::Array MachineCode::listBlock(const MachineBasicBlock &Block,
                                   int &Position) {
  json::Array Successors, Instructions;
  for (auto To = Block.succ_begin(); To != Block.succ_end(); ++To)
    Successors.push_back(printed([&](raw_ostream &Out) {
      Out << printMBBReference(**To);
      if (Block.hasSuccessorProbabilities())
        Out << '('
            << format_hex(Block.getSuccProbability(To).getNumerator(), 10)
            << ')';
    }));
  for (const MachineInstr &MI : Block.instrs())
    if (!MI.isDebugInstr()) {
      Positions[numberOf(MI)] = Position++;
      Instructions.push_back(json::Array{numberOf(MI), textOf(MI)});
    }
  return json::Array{"bb." + std::to_string(Block.getNumber()),
                     std::move(Successors), std::move(Instructions)};
}

json::Array MachineCode::list(const Step &S) {
  Positions.clear();
  // A pass may have changed the IR, to which machine code refers by number.
  Slots.reset();
  json::Array Functions;
  for (const MachineFunction *MF : functionsOf(S)) {
    json::Array Blocks;
    int Position = 0;
    for (const MachineBasicBlock &Block : *MF)
      Blocks.push_back(listBlock(Block, Position));
    if (!Blocks.empty())
      Functions.push_back(
          json::Array{quotedName(MF->getName()), std::move(Blocks)});
  }
  return Functions;
}

/// Replaces the body of every function but one with "unreachable". They keep
/// their linkage and attributes, so calls of them are compiled as before.
static void emptyFunctionsBut(Module &M, StringRef Kept) {
  for (Function &F : M)
    if (!F.isDeclaration() && F.getName() != Kept) {
      F.dropAllReferences();
      new UnreachableInst(M.getContext(),
                          BasicBlock::Create(M.getContext(), "", &F));
    }
}

namespace {

class MachineStepJob : Job {
public:
  MachineStepJob(Compilation &Run, int FD, const WantedStep &Wanted,
                 MachineStepObserver &Observer)
      : Job(Run, FD), Wanted(Wanted), Observer(Observer), Code(Run) {
    Observer.Code = &Code;
    failIfItEnds();
    Run.Steps.BeforeStage.add([this](Module &M, MachineModuleInfo *MMI) {
      if (MMI)
        beginBackEnd(M);
    });
    Run.Steps.BeforeStep.add([this](const Step &S) { beginStep(S); });
    Run.Steps.AfterStep.add([this](const Step &S) { endStep(S); });
  }

private:
  void beginBackEnd(Module &M) {
    if (Wanted.EmptiesOthers)
      emptyFunctionsBut(M, Wanted.Function);
    if (!Wanted.StartsAtSelection)
      return;
    // Without an alias analysis, a graph could have more edges than the real
    // one and still lead to the same code.
    if (M.getTargetTriple().isGPU())
      fail(Cause::NotReached, "the target's own alias analysis is missing");
    Run.Back->addAliasAnalyses();
  }

  bool isRelevant(const Step &S) const {
    auto IsWanted = [&](Value *F) {
      return F && F->getName() == Wanted.Function;
    };
    return Run.Back && (Wanted.Function.empty() || S.Functions.empty() ||
                        any_of(S.Functions, IsWanted));
  }

  void beginStep(const Step &S) {
    if (!isRelevant(S))
      return;
    if (S.Name != Wanted.Pass || Wanted.Earlier-- > 0)
      return Observer.beginEarlier(S);
    Before = Code.list(S);
    Observer.begin(S);
  }

  void endStep(const Step &S) {
    if (!isRelevant(S))
      return;
    if (!Before)
      return Observer.endEarlier(S);
    Observer.end(S);
    Out.addDocument(Document::Answer, printed([&](raw_ostream &Text) {
                      json::OStream Answer(Text);
                      Answer.object([&] {
                        Answer.attribute("before", std::move(*Before));
                        Answer.attribute("after", Code.list(S));
                        Observer.write(Answer);
                      });
                    }));
    finish();
  }

  WantedStep Wanted;
  MachineStepObserver &Observer;
  MachineCode Code;
  /// The code that the step was given, once it has begun.
  std::optional<json::Array> Before;
};

} // namespace

void watchMachineStep(Compilation &Run, int FD, const WantedStep &Wanted,
                      MachineStepObserver &Observer) {
  new MachineStepJob(Run, FD, Wanted, Observer);
}

} // namespace px
