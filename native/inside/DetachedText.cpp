#include "inside/DetachedText.h"
#include "record/PrintedText.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace px {

/// This prints a copy that is in no function, with stand-ins for its operands.
std::string printDetached(Instruction &I,
                          function_ref<std::string(Value &)> NameOf) {
  SmallVector<Value *> Made;
  Instruction *Copy = I.clone();
  auto StandIn = [&](Value &V) {
    std::string Name = NameOf(V);
    if (isa<BasicBlock>(V))
      return Made.emplace_back(BasicBlock::Create(V.getContext(), Name));
    return Made.emplace_back(new Argument(V.getType(), Name));
  };
  for (Use &Operand : Copy->operands())
    if (isa<Instruction, Argument, BasicBlock>(*Operand))
      Operand = StandIn(*Operand);
  if (auto *Merge = dyn_cast<PHINode>(Copy))
    for (unsigned At = 0; At < Merge->getNumIncomingValues(); ++At)
      Merge->setIncomingBlock(
          At, cast<BasicBlock>(StandIn(*Merge->getIncomingBlock(At))));
  if (!Copy->getType()->isVoidTy())
    Copy->setName(NameOf(I));
  Copy->eraseMetadataIf([](unsigned, MDNode *) { return true; });
  // The printer asks an alloca for its module.
  std::optional<Module> Holder;
  if (LLVMContext &Context = I.getContext(); isa<AllocaInst>(I)) {
    auto *F = Function::Create(
        FunctionType::get(Type::getVoidTy(Context), false),
        Function::PrivateLinkage, "", Holder.emplace("", Context));
    BasicBlock *Block = BasicBlock::Create(Context, "", F);
    Copy->insertInto(Block, Block->end());
  }
  std::string Text = printed([&](raw_ostream &Out) { Copy->print(Out); });
  if (Holder)
    Holder.reset();
  else
    Copy->deleteValue();
  for (Value *Each : Made)
    Each->deleteValue();
  // With no module, a call's group of attributes has no number.
  if (size_t At = Text.rfind(" #-1"); At != Text.npos && isa<CallBase>(I))
    Text.replace(At + 1, 3,
                 cast<CallBase>(I).getAttributes().getFnAttrs().getAsString(
                     /*InAttrGrp=*/true));
  return Text;
}

} // namespace px
