// Makes a TreeDef from nodes in post-order, which need not be trusted: it checks that they form one
// tree within the limits.
#pragma once

#include "entry.h"

namespace tracery::tree::detail {

class Assembler {
 public:
  // Takes the last `arity` subtrees as its children.
  void add(NodeKind kind, std::size_t arity, std::shared_ptr<const StaticData> data);
  void add(const TreeDef& subtree);
  TreeDef finish() &&;

 private:
  struct Orphan {
    std::uint32_t position;
    std::uint32_t depth;
  };

  std::vector<Entry> entries_;
  std::vector<Orphan> orphans_;
};

}  // namespace tracery::tree::detail
