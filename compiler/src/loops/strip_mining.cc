#include "loops/strip_mining.h"

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>

namespace tracery::detail::inline compiler {
namespace {

using Kind = Statement::Kind;

bool is_function(const Statement& statement) {
  return statement.kind == Kind::apply && is_library_function(statement.op);
}

class Cutter {
 public:
  explicit Cutter(const Block& body) : body_(body), sources_(body.size()), phase_(body.size()) {
    std::unordered_map<Register, std::size_t> makers;
    for (std::size_t i = 0; i < body.size(); ++i) {
      std::vector<Register> used = body[i].operands;
      for (const auto& term : body[i].index.terms) used.push_back(term.first);
      for (const Register reg : used) {
        if (makers.contains(reg)) sources_[i].push_back(makers[reg]);
      }
      if (body[i].result >= 0) makers[body[i].result] = i;
    }
    place_early();
    place_late();
  }

  std::vector<StripLoop> parts() const {
    std::vector<std::set<std::size_t>> members(1 + std::ranges::max(phase_));
    std::vector<std::set<Register>> received(members.size());
    std::set<Register> passed;
    for (std::size_t i = 0; i < body_.size(); ++i) {
      if (is_plain_load(i)) continue;
      members[phase_[i]].insert(i);
      for (const std::size_t source : sources_[i]) {
        if (is_plain_load(source)) {
          members[phase_[i]].insert(source);
        } else if (phase_[source] != phase_[i]) {
          received[phase_[i]].insert(body_[source].result);
          passed.insert(body_[source].result);
        }
      }
    }
    std::vector<StripLoop> parts;
    for (std::size_t k = 0; k < members.size(); ++k) {
      if (members[k].empty()) continue;
      StripLoop& part = parts.emplace_back();
      part.received.assign(received[k].begin(), received[k].end());
      for (const std::size_t i : members[k]) {
        part.statements.push_back(&body_[i]);
        if (passed.contains(body_[i].result)) part.passed.push_back(body_[i].result);
      }
    }
    return parts;
  }

 private:
  // Each part that needs such a value loads it for itself.
  bool is_plain_load(std::size_t i) const {
    return body_[i].kind == Kind::load && sources_[i].empty();
  }

  // Functions take the odd parts.
  void place_early() {
    for (std::size_t i = 0; i < body_.size(); ++i) {
      for (const std::size_t source : sources_[i]) {
        phase_[i] = std::max(phase_[i], phase_[source] + phase_[source] % 2);
      }
      if (is_function(body_[i])) ++phase_[i];
    }
  }

  // What only later parts use moves to the first of them, instead of being passed on.
  void place_late() {
    constexpr int unused = std::numeric_limits<int>::max();
    std::vector<int> first_use(body_.size(), unused);
    for (std::size_t i = body_.size(); i-- > 0;) {
      if (first_use[i] != unused && !is_function(body_[i]))
        phase_[i] = first_use[i] - first_use[i] % 2;
      for (const std::size_t source : sources_[i])
        first_use[source] = std::min(first_use[source], phase_[i]);
    }
  }

  const Block& body_;
  std::vector<std::vector<std::size_t>> sources_;  // by statement, as is the next
  std::vector<int> phase_;
};

}  // namespace

std::vector<StripLoop> strip_mine(const Block& body) { return Cutter(body).parts(); }

}  // namespace tracery::detail::inline compiler
