// The parser's other half: it cuts the text into tokens, follows #include, and words the errors.
#pragma once

#include <stan/grammar.h>

#include "syntax/tree.h"

namespace tracery::detail::inline stan {

class Reader {
 public:
  using Parser = stan_grammar::Parser;

  Reader(Tree& tree, const std::vector<std::string>& include_paths)
      : tree_(tree), include_paths_(include_paths) {}

  // Its tokens come next.
  void open(const std::string& path, std::string_view bytes);
  Parser::symbol_type next();

  Tree& tree() { return tree_; }
  std::vector<Stmt>& open_block(BlockName block, const Span& span);
  // At the latest token, which is not what was expected.
  [[noreturn]] void fail_before(const Span& token, const std::string& expected) const;

 private:
  std::string_view rest() const {
    return places_.back().file->contents().substr(places_.back().offset);
  }
  Span take(std::size_t length);
  void skip_spaces();
  void include();
  Parser::symbol_type token();
  Parser::symbol_type word();
  Parser::symbol_type number();
  Parser::symbol_type symbol();

  Tree& tree_;
  const std::vector<std::string>& include_paths_;
  std::vector<Place> places_;  // in each file that is being read
  std::int64_t bytes_ = 0;
  int blocks_ = 0;  // that can come no more
  Place before_{};  // the end of the token before the latest
  Place latest_{};
  bool follows_value_ = false;  // so that ".1" is a member
  bool may_assign_ = true;      // so that "<-" is an assignment, as it was before Stan 2.33
  int brackets_ = 0;
};

}  // namespace tracery::detail::inline stan
