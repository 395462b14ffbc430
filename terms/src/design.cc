#include <tracery/core/ops.h>
#include <tracery/handlers/primitives.h>
#include <tracery/terms/design.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/internal_ops.h"
#include "data/column_scope.h"
#include "handlers/handling.h"
#include "handlers/hints.h"

namespace tracery {
namespace {

using detail::fail;
using detail::Labels;
using detail::text;

Array column_vector(const Array& values, const std::string& column) {
  if (values.rank() != 1)
    fail("Design: '", column, "' must be a column, not shape ", values.shape());
  return values;
}

// The fit then has the levels among its labels, which is where a prediction looks for them.
void record_levels(const std::string& site, const std::string& column, std::int64_t count) {
  const detail::OnProcess label([&](Site& own) {
    own.plates.push_back({column, -1, count, count});
    own.transit.shared = true;
    own.infer[detail::remembered_hint] = detail::labels_only;
  });
  deterministic(site, arange(count));
}

detail::MergedLabels with_further_names(const detail::TableColumn& column, const Labels& known) {
  Labels all = known;
  for (const std::string& name : column.labels) {
    if (std::ranges::count(known, name) == 0) all.push_back(name);
  }
  return {all, false};
}

}  // namespace

Term Term::interaction(const Term& a, const Term& b) {
  Term both = a;
  both.parts_.insert(both.parts_.end(), b.parts_.begin(), b.parts_.end());
  return both;
}

Design::Design(const std::string& name, const Data& table, std::vector<Term> terms, Location call)
    : terms_(std::move(terms)) {
  const detail::OriginScope origin(call, nullptr);
  if (terms_.empty()) fail("Design: there are no terms");
  for (Term& term : terms_) {
    for (Term::Part& part : term.parts_) learn(name, table, part);
  }
  Columns columns = columns_of(table);
  names_ = std::move(columns.names);
  std::set<std::string> seen;
  for (const std::string& each : names_) {
    if (!seen.insert(each).second) fail("Design: the column '", each, "' is there twice");
  }
  matrix_ = matrix_of(table, columns);
  detail::ColumnScope::labels_of(std::make_shared<const detail::TableColumn>(
      detail::TableColumn{.name = name,
                          .values = arange(size()),
                          .labels = names_,
                          .merge_labels = with_further_names}));
}

void Design::learn(const std::string& name, const Data& table, Term::Part& part) {
  using Coding = Term::Coding;
  if (part.coding != Coding::factor) {
    const detail::ColumnPointer column = detail::column_of(table[part.column]);
    const bool is_text = column && !column->labels.empty();
    if (is_text && part.coding != Coding::plain)
      fail("Design: '", part.column, "' is text, so it cannot be centred or standardised");
    if (is_text) part.coding = Coding::factor;
  }
  if (part.coding == Coding::plain) return;
  const std::string site =
      text(name, '_', part.column, part.coding == Coding::factor ? "_levels" : "_mean_sd");
  const auto [entry, is_new] =
      summaries_.try_emplace(std::pair{part.column, part.coding == Coding::factor});
  if (!is_new) return;
  Summary& summary = entry->second;
  if (part.coding == Coding::factor) {
    summary.levels = table.labels(part.column);
    return record_levels(site, part.column, std::ssize(summary.levels));
  }
  const Array values = column_vector(table[part.column], part.column);
  const Array known = !isnan(values);
  const Array mean = sum(where(known, values, 0.0)) / sum(known);
  const Array sd = sqrt(sum(where(known, square(values - mean), 0.0)) / maximum(sum(known) - 1, 1));
  const Array kept = remembered(site, stack({mean, sd}));
  summary.mean = kept[0].item();
  summary.sd = kept[1].item();
}

// As in R, a factor needs contrasts only if the rest of its term is in the model too.
bool Design::has_margin(const Term& term, const Term::Part& part) const {
  const auto columns = [](const Term& of, const Term::Part* without) {
    std::multiset<std::string> found;
    for (const Term::Part& each : of.parts_) {
      if (&each != without) found.insert(each.column);
    }
    return found;
  };
  const std::multiset<std::string> rest = columns(term, &part);
  return rest.empty() || std::ranges::any_of(terms_, [&](const Term& other) {
           return columns(other, nullptr) == rest;
         });
}

Design::Columns Design::columns_of(const Data& table, const Term::Part& part,
                                   bool has_contrasts) const {
  using Coding = Term::Coding;
  const std::string& column = part.column;
  if (part.coding == Coding::plain)
    return {{column}, {detail::as_real(column_vector(table[column], column))}};
  const Summary& summary = summaries_.at({column, part.coding == Coding::factor});
  if (part.coding != Coding::factor) {
    const double scale = part.coding == Coding::standardized ? summary.sd : 1;
    if (!std::isfinite(summary.mean) || !(scale > 0))
      fail("Design: '", column, "' cannot be standardised, since it ",
           std::isfinite(summary.mean) ? "is constant" : "has no finite mean");
    return {{column}, {(column_vector(table[column], column) - summary.mean) / scale}};
  }

  const Labels own = table.labels(column);
  const std::vector<std::int64_t> positions = detail::positions_in(summary.levels, own);
  if (const auto unseen = std::ranges::find(positions, -1); unseen != positions.end())
    fail("Design: '", column, "' has the level '",
         detail::shortened(own[unseen - positions.begin()]), "', which the first table lacks");
  const Array codes = column_vector(table.codes(column), column);
  if (own.empty()) fail("Design: every value of '", column, "' is missing");
  const Array levels = array(positions)[astype(where(isnan(codes), 0, codes), DType::i64)];
  const Contrast contrast = has_contrasts ? part.options.contrast : Contrast::none;
  std::int64_t reference = contrast == Contrast::sum ? std::ssize(summary.levels) - 1 : 0;
  if (!part.options.reference.empty())
    reference = detail::positions_in(summary.levels, {part.options.reference})[0];
  if (reference < 0)
    fail("Design: '", column, "' has no level '", part.options.reference, "' to be its reference");
  Columns found;
  for (std::int64_t level = 0; level < std::ssize(summary.levels); ++level) {
    if (level == reference && contrast != Contrast::none) continue;
    found.names.push_back(text(column, '=', summary.levels[level]));
    const Array otherwise =
        contrast == Contrast::sum ? where(levels == reference, -1.0, 0.0) : Array(0.0);
    found.values.push_back(where(isnan(codes), NAN, where(levels == level, 1.0, otherwise)));
  }
  return found;
}

Design::Columns Design::columns_of(const Data& table) const {
  Columns all;
  std::int64_t rows = -1;
  for (const Term& term : terms_) {
    Columns products{{""}, {1.0}};
    for (const Term::Part& part : term.parts_) {
      const Columns own = columns_of(table, part, has_margin(term, part));
      Columns next;
      for (std::size_t j = 0; j < own.names.size(); ++j) {
        if (rows >= 0 && own.values[j].size() != rows)
          fail("Design: '", part.column, "' has ", own.values[j].size(),
               " rows, and the columns before it have ", rows);
        rows = own.values[j].size();
        for (std::size_t i = 0; i < products.names.size(); ++i) {
          next.names.push_back(
              text(products.names[i], products.names[i].empty() ? "" : ":", own.names[j]));
          next.values.push_back(products.values[i] * own.values[j]);
        }
      }
      products = std::move(next);
    }
    all.names.insert(all.names.end(), products.names.begin(), products.names.end());
    all.values.insert(all.values.end(), products.values.begin(), products.values.end());
  }
  return all;
}

// A factor of one level has no columns.
Array Design::matrix_of(const Data& table, const Columns& columns) const {
  if (columns.values.empty()) return zeros({table.codes(terms_[0].parts_[0].column).size(), 0});
  return stack(columns.values, 1);
}

Array Design::operator()(const Data& table, Location call) const {
  const detail::OriginScope origin(call, nullptr);
  return matrix_of(table, columns_of(table));
}

}  // namespace tracery
