#include "inside/DetachedText.h"
#include "record/PrintedText.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace px {

// This prints a copy that is in no function, with stand-ins for its operands.
std::string printDetached(Instruction &I,
                          function_ref<std::string(Value &)> NameOf) {
  SmallVector<Value *> StandIns;
  Instruction *Copy = I.clone();
  auto StandIn = [&](Value &V) {
    std::string Name = NameOf(V);
    if (isa<BasicBlock>(V))
      return StandIns.emplace_back(BasicBlock::Create(V.getContext(), Name));
    return StandIns.emplace_back(new Argument(V.getType(), Name));
  };
  for (Use &Operand : Copy->operands())
    if (isa<Instruction, Argument, BasicBlock>(*Operand))
      Operand = StandIn(*Operand);
  if (auto *Phi = dyn_cast<PHINode>(Copy))
    for (unsigned Index = 0; Index < Phi->getNumIncomingValues(); ++Index)
      Phi->setIncomingBlock(
          Index, cast<BasicBlock>(StandIn(*Phi->getIncomingBlock(Index))));
  if (!Copy->getType()->isVoidTy())
    Copy->setName(NameOf(I));
  Copy->eraseMetadataIf([](unsigned, MDNode *) { return true; });
  // The printer asks an alloca for its module.
  std::optional<Module> TemporaryModule;
  if (LLVMContext &Context = I.getContext(); isa<AllocaInst>(I)) {
    auto *F = Function::Create(
        FunctionType::get(Type::getVoidTy(Context), false),
        Function::PrivateLinkage, "", TemporaryModule.emplace("", Context));
    BasicBlock *Block = BasicBlock::Create(Context, "", F);
    Copy->insertInto(Block, Block->end());
  }
  std::string Text = printed([&](raw_ostream &Out) { Copy->print(Out); });
  if (TemporaryModule)
    TemporaryModule.reset();
  else
    Copy->deleteValue();
  for (Value *Placeholder : StandIns)
    Placeholder->deleteValue();
  // Without a module, a call's attribute group has no number, so write it out.
  if (size_t Index = Text.rfind(" #-1"); Index != Text.npos && isa<CallBase>(I))
    Text.replace(Index + 1, 3,
                 cast<CallBase>(I).getAttributes().getFnAttrs().getAsString(
                     /*InAttrGrp=*/true));
  return Text;
}

} // namespace px
