#include "data/column_scope.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "core/staging.h"

namespace tracery::detail::inline data {
namespace {

thread_local ColumnScope* innermost = nullptr;

Array recoded(const Array& codes, const Labels& from, const Labels& to) {
  const std::vector<std::int64_t> positions = positions_in(to, from);
  if (codes.dtype() != DType::f64) {
    std::vector<std::int64_t> whole(codes.integers().begin(), codes.integers().end());
    for (std::int64_t& code : whole) code = positions[code];
    return {std::move(whole), codes.shape()};
  }
  std::vector<double> gappy = codes.to_vector();
  for (double& code : gappy) {
    if (!std::isnan(code)) code = static_cast<double>(positions[static_cast<std::size_t>(code)]);
  }
  return {std::move(gappy), codes.shape()};
}

}  // namespace

ColumnScope::ColumnScope(const Codings* codings)
    : codings_(codings), outer_(std::exchange(innermost, this)) {}

ColumnScope::~ColumnScope() { innermost = outer_; }

const ColumnScope::Read& ColumnScope::read(const ColumnPointer& column, bool has_codes) {
  if (const auto known = std::ranges::find(reads_, column, &Read::own); known != reads_.end()) {
    known->has_codes = known->has_codes || has_codes;
    return *known;
  }
  ColumnPointer given = column;
  if (codings_ != nullptr) {
    if (const auto to = codings_->find({column->name, column->labels}); to != codings_->end()) {
      TableColumn other = *column;
      other.values = recoded(column->values, column->labels, to->second);
      other.labels = to->second;
      given = std::make_shared<const TableColumn>(std::move(other));
    }
  }
  return reads_.emplace_back(Read{column, std::move(given), has_codes});
}

Array ColumnScope::values_of(const Array& entry) {
  ColumnPointer column = column_of(entry);
  if (!column) return entry;
  if (column->values.dtype() == DType::f64) note_gaps(column);
  if (column->labels.empty()) return entry;
  Array codes = entry;
  for (ColumnScope* scope = innermost; scope != nullptr; scope = scope->outer_) {
    const ColumnPointer given = scope->read(column, true).given;
    if (given == column) continue;
    const bool is_whole = identical(codes, column->values);
    codes = with_column(is_whole ? given->values : recoded(codes, column->labels, given->labels),
                        given);
    column = given;
  }
  return codes;
}

const Labels& ColumnScope::labels_of(const ColumnPointer& column) {
  ColumnPointer given = column;
  for (ColumnScope* scope = innermost; scope != nullptr; scope = scope->outer_) {
    given = scope->read(given, false).given;
  }
  return given->labels;  // a scope keeps what it has given
}

std::vector<std::int64_t> positions_in(const Labels& all, const Labels& labels) {
  std::unordered_map<std::string_view, std::int64_t> position_of;
  for (std::int64_t i = 0; i < std::ssize(all); ++i) position_of.emplace(all[i], i);
  std::vector<std::int64_t> positions;
  positions.reserve(labels.size());
  for (const std::string& label : labels) {
    const auto found = position_of.find(label);
    positions.push_back(found == position_of.end() ? -1 : found->second);
  }
  return positions;
}

}  // namespace tracery::detail::inline data
