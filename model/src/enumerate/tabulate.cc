// Finds the states that each element of a term depends on, then maps the term over their values.
// All elements of a site take the same value at once, so the model's shapes stay as they are.
#include "enumerate/tabulate.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/control.h"
#include "core/interpreter.h"
#include "core/program.h"
#include "enumerate/element_reach.h"
#include "enumerate/lagged_run.h"
#include "enumerate/repeats.h"

namespace tracery::detail::inline model {
namespace {

constexpr std::size_t highest_order = 3;

// Those of a term's elements as a vector, which repeats if its leading axes do.
Array rows_of(Array term, const Indices& rows) {
  const std::int64_t count = std::ssize(rows);
  if (count < term.size()) {
    const std::int64_t width = term.shape().drop_first(1).elements();
    if (rows.back() - rows[0] >= count || rows[0] % width != 0 || count % width != 0) {
      return take(reshape(term, {term.size()}), array(rows));
    }
    term = compact_rows(term, rows[0] / width, count / width);
  }
  const Array small = compact(term);
  Shape period = term.shape();
  for (int axis = 0; axis < period.rank() && small.shape()[axis] == 1; ++axis) period[axis] = 1;
  return reshape(broadcast_to(small, period), {period.elements()});
}

class Tabulator {
 public:
  Tabulator(const Closure& terms, const std::vector<std::string>& names, EnumeratedSites sites)
      : terms_(terms), names_(names), sites_(sites) {}

  std::vector<Factor> factors() {
    const Closure untied = untie();
    std::vector<Term> terms(names_.size());
    for (std::size_t copy = 0; copy < sites_.size() * lags_; ++copy) {
      std::vector<Indices> reached = reaching_elements(untied, copy);
      for (std::size_t i = 0; i < terms.size(); ++i) {
        if (reached[i].empty()) continue;
        if (std::ranges::count(reached[i], several_elements) > 0) {
          refuse_to_enumerate(
              {copy / lags_}, sites_,
              text("an element of '", names_[i], "' depends on several of its elements ",
                   "at once. Outside a scan's carry, each may depend on one"));
        }
        terms[i].slots.push_back({copy / lags_, std::move(reached[i])});
        terms[i].copies.push_back(copy);
      }
    }

    std::vector<Factor> factors;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Program& program = *untied.program;
      if (terms[i].slots.empty()) {
        factors.push_back({{}, 1, reshape(sum(term_at(i, lowest_states())), {1})});
        continue;
      }
      for (RowGroup& group :
           group_rows(terms[i].slots, program.types[program.outputs[i]].shape.elements())) {
        check_table_size(sites_of(group.slots), std::ssize(group.rows), sites_);
        const Array table = map_states(i, terms[i], group, lowest_states(), 0);
        factors.push_back({std::move(group.slots), std::ssize(group.rows), table});
      }
    }
    return factors;
  }

 private:
  struct Term {
    std::vector<Slot> slots;
    std::vector<std::size_t> copies;  // that each slot is of: the site times the lags, plus the lag
  };

  // The terms as a program of every copy of the sites, with as few lags as serve.
  Closure untie() {
    for (lags_ = 2;; ++lags_) {
      std::vector<Type> types;
      for (const EnumeratedSite& site : sites_) types.insert(types.end(), lags_, site.type());
      std::optional<std::size_t> unknown;
      Closure untied = stage_function(types, [&](Arrays copies) {
        Leaves terms;
        for (const Lags& term : run(copies, Flags(names_.size(), true))) {
          if (!term[0].has_value() && !unknown) unknown = terms.size();
          terms.push_back(term[0].has_value() ? term[0] : Array(0.0));
        }
        return terms;
      });
      if (!unknown) return untied;
      if (lags_ > highest_order) refuse_long_memory(*unknown);
    }
  }

  [[noreturn]] void refuse_long_memory(std::size_t term) const {
    const Flags needed = needed_inputs(*terms_.program, only(term));
    std::vector<std::size_t> involved;
    for (std::size_t site = 0; site < sites_.size(); ++site) {
      if (needed[site]) involved.push_back(site);
    }
    refuse_to_enumerate(
        involved, sites_,
        text("through a scan's carry, '", names_[term], "' depends on the states of ", "more than ",
             highest_order, " earlier steps. A carry may hold recent ",
             "states, but not what builds up from them"));
  }

  Flags only(std::size_t term) const {
    Flags wanted(names_.size());
    wanted[term] = true;
    return wanted;
  }

  std::vector<Lags> run(Arrays copies, const Flags& wanted) const {
    std::vector<Lags> inputs;
    for (std::size_t at = 0; at < copies.size(); at += lags_) {
      inputs.push_back(part(copies, at, at + lags_));
    }
    for (const Array& capture : terms_.captures) inputs.push_back({capture});
    return run_lagged(*terms_.program, inputs, wanted);
  }

  Array term_at(std::size_t term, Arrays copies) const { return run(copies, only(term))[term][0]; }

  Leaves lowest_states() const {
    Leaves copies;
    for (const EnumeratedSite& site : sites_) {
      copies.insert(copies.end(), lags_, full(site.shape, site.lowest));
    }
    return copies;
  }

  // The group's table, from this axis on.
  Array map_states(std::size_t index, const Term& term, const RowGroup& group, Leaves copies,
                   int axis) const {
    if (axis == std::ssize(group.slots)) return rows_of(term_at(index, copies), group.rows);
    const EnumeratedSite& site = sites_[group.slots[axis].site];
    Loop states(site.states);
    const Array state = full(site.shape, states.element(arange(site.states) + site.lowest));
    for (std::size_t k = 0; k < term.copies.size(); ++k) {
      if (group.axes[k] == axis) copies[term.copies[k]] = state;
    }
    return states.finish_map(Leaves{map_states(index, term, group, copies, axis + 1)})[0];
  }

  const Closure& terms_;
  const std::vector<std::string>& names_;
  EnumeratedSites sites_;
  std::size_t lags_ = 0;
};

}  // namespace

std::vector<Factor> tabulate(const Closure& terms, const std::vector<std::string>& names,
                             EnumeratedSites sites) {
  return Tabulator(terms, names, sites).factors();
}

}  // namespace tracery::detail::inline model
