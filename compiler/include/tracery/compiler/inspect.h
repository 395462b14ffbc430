// Shows the program that a function is staged to, and where its equations come from.
#pragma once

#include <tracery/core/trees.h>

#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

class Inspection;

namespace detail::inline compiler {
class InspectedProgram;
struct Listing;
const Listing& listing_of(const Inspection& inspection);
Inspection inspect_flat(const FlatFunction& f, const Flat& arguments);
}  // namespace detail::inline compiler

enum class GroupBy {
  primitive,           // add
  primitive_and_line,  // add @ model.cc:12
  primitive_and_type,  // add :: f64[8]
  line,                // model.cc:12, or "unknown"
  site,                // its name, which is empty for the equations outside sites
};

struct EquationGroup {
  std::string label{};
  std::size_t equations = 0;
  double flops = 0;
};

// A handle, cheap to copy and safe to share between threads. Everything counts nested programs too.
// Debug information is read when a source line is first needed.
class Inspection {
 public:
  explicit Inspection(std::shared_ptr<detail::InspectedProgram> program);

  std::size_t num_equations() const;
  // An estimate of the floating-point work of one run, in additions.
  double flops() const;
  // The largest group comes first.
  std::vector<EquationGroup> histogram(GroupBy grouping) const;

  // An equation a line, each with its site and call stack.
  std::string program() const;
  // The totals and the first rows of each histogram; all of them for 0.
  std::string statistics(std::size_t rows = 10) const;

 private:
  friend const detail::Listing& detail::listing_of(const Inspection& inspection);

  std::shared_ptr<detail::InspectedProgram> program_;
};

// Prints the program.
std::ostream& operator<<(std::ostream& out, const Inspection& inspection);

// Stages f as `jit` would, for the structure and shapes of these arguments, and does not run it.
template <class F, class... Args>
Inspection inspect(F f, const Args&... arguments) {
  const detail::Flat given = detail::flat(std::tuple<Args...>(arguments...));
  return detail::inspect_flat(detail::on_leaves<Args...>(f, given.def), given);
}

}  // namespace tracery
#pragma GCC visibility pop
