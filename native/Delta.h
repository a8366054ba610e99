// What changed in one entity: a global, the module's own lines, or its
// metadata. An entity is a tree of nodes, each of which is a piece of text:
// a function has blocks, which have instructions. A delta holds only the nodes
// that are new or different.
#pragma once

#include "Log.h"
#include "Parts.h"

#include <vector>

namespace px {

/// In the order of passexplorer.engine.history.Kind.
enum class Kind : uint32_t {
  Gone,
  Variable,
  Declaration,
  Definition,
  Module,
  Metadata,
  Machine
};

struct Node {
  uint32_t Id = 0;
  /// A block's name, interned.
  uint32_t Name = 0;
  std::string Text;
  llvm::SmallVector<uint32_t> Children;
  /// Of a block: each successor's id, then the edge's label, interned.
  /// Of a call: the id of the global that it calls, or 0 if it is indirect.
  llvm::SmallVector<uint32_t, 4> Links;
};

/// A hash of all that the log has of a node, given that of its text.
inline uint64_t hashOf(const Node &N, uint64_t Text) {
  Hash H{Text};
  H.word(N.Name);
  if (!N.Children.empty())
    H.word(hashOf(bytesOf<uint32_t>(N.Children)));
  for (uint32_t Link : N.Links)
    H.word(Link);
  return H.Sum;
}

struct Entity {
  uint32_t Id = 0;
  Kind What = Kind::Gone;
  uint32_t Name = 0, Instructions = 0, Blocks = 0;
};

class Delta {
public:
  void add(const Node &N) {
    Rows.insert(Rows.end(),
                {N.Id, N.Name, uint32_t(N.Children.size()),
                 uint32_t(N.Links.size()), uint32_t(N.Text.size())});
    Numbers.insert(Numbers.end(), N.Children.begin(), N.Children.end());
    Numbers.insert(Numbers.end(), N.Links.begin(), N.Links.end());
    Text += N.Text;
  }

  bool empty() const { return Rows.empty(); }

  void write(Log &Out, uint32_t Version, const Entity &E) const {
    uint32_t Head[] = {Version,
                       E.Id,
                       static_cast<uint32_t>(E.What),
                       E.Name,
                       E.Instructions,
                       E.Blocks,
                       uint32_t(Rows.size()),
                       uint32_t(Numbers.size())};
    Out.write(Frame::Delta, {bytesOf<uint32_t>(Head), bytesOf<uint32_t>(Rows),
                             bytesOf<uint32_t>(Numbers), Text});
  }

private:
  std::vector<uint32_t> Rows, Numbers;
  std::string Text;
};

} // namespace px
