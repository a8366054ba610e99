#include "record/PositionalNames.h"
#include "record/Identities.h"

using namespace llvm;

namespace px {

PositionalNames::PositionalNames(Module &M, const Function *Only) {
  auto Lend = [&](Value &V, const Twine &Place) {
    if (!V.hasName() && !V.getType()->isVoidTy())
      Lent.emplace_back(&V)->setName("px.unnamed." + Place);
  };
  for (GlobalValue &G : globalsInOrder(M))
    Lend(G, Twine(Lent.size()));
  size_t Index = 0;
  for (Function &F : M) {
    if (F.isDeclaration() || (Only && Only != &F))
      continue;
    size_t Position = 0;
    forEachLocal(
        F, [&](Value &V) { Lend(V, Twine(Index) + "." + Twine(Position++)); });
    ++Index;
  }
}

PositionalNames::~PositionalNames() {
  for (Value *V : Lent)
    V->setName("");
}

} // namespace px
