#include "core/table_column.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/origin.h"
#include "core/storage.h"

namespace tracery::detail::inline core {
namespace {

// The deleter of an array's owner, which is where std::get_deleter can find it again.
struct Mark {
  Array memory;
  ColumnPointer column;

  void operator()(const void* /*data*/) {
    memory = {};
    column = nullptr;
  }
};

// Not per thread, since a chain's thread may be the one that explains a failure.
struct GappyColumns {
  std::mutex mutex;
  std::vector<std::weak_ptr<const TableColumn>> columns;
};

GappyColumns& gappy() {
  static GappyColumns all;
  return all;
}

std::vector<ColumnPointer> gappy_columns() {
  const std::scoped_lock lock(gappy().mutex);
  std::vector<ColumnPointer> alive;
  for (const auto& weak : gappy().columns) {
    if (ColumnPointer column = weak.lock()) alive.push_back(std::move(column));
  }
  return alive;
}

bool is_nan(double number) { return std::isnan(number); }

std::int64_t rows_of(const TableColumn& column) {
  return column.values.rank() == 0 ? 1 : column.values.shape()[0];
}

// The first row from `begin` on that lacks a value, or the number of rows.
std::int64_t next_gap(const TableColumn& column, std::int64_t begin) {
  const std::span<const double> values = column.values.reals();
  const std::int64_t width = std::ssize(values) / rows_of(column);
  return (std::find_if(values.begin() + begin * width, values.end(), is_nan) - values.begin()) /
         width;
}

std::string place_of(const TableColumn& column, std::int64_t row) {
  return column.lines ? text("in line ", column.lines->at(row)) : text("at [", row, "]");
}

std::string cited_gap(const TableColumn& column, std::int64_t row) {
  return text("; ", column.described(), " is missing ", place_of(column, row));
}

}  // namespace

bool TableColumn::has_two_orders() const {
  return values.size() == std::ssize(labels) && !std::ranges::is_sorted(values.to_vector());
}

std::string TableColumn::described() const {
  return file.empty() ? text("'", name, "'") : text("'", name, "' in '", file, "'");
}

std::string TableColumn::cited(std::size_t code) const {
  const std::vector<double> codes = values.to_vector();
  const auto row = std::ranges::find(codes, static_cast<double>(code)) - codes.begin();
  return text('"', labels.at(code), '"', row < std::ssize(codes) ? " " + place_of(*this, row) : "");
}

Array with_column(const Array& concrete, ColumnPointer column) {
  const ArrayNode& source = node_of(concrete);
  auto node = std::make_shared<ArrayNode>(source.type);
  node->data = source.data;
  node->strides = source.strides;
  node->owner = std::shared_ptr<const void>(source.data, Mark{concrete, std::move(column)});
  return ArrayAccess::wrap(std::move(node));
}

ColumnPointer column_of(const Array& array) {
  const Mark* mark = std::get_deleter<Mark>(node_of(array).owner);
  return mark != nullptr ? mark->column : nullptr;
}

Array with_categories_of(const Array& given, const Array& indices) {
  ColumnPointer column = column_of(given);
  if (!column || column->labels.empty() || !indices.is_concrete()) return indices;
  return with_column(indices, std::move(column));
}

void note_gaps(const ColumnPointer& column) {
  const std::scoped_lock lock(gappy().mutex);
  std::erase_if(gappy().columns,
                [&](const auto& weak) { return weak.expired() || weak.lock() == column; });
  gappy().columns.push_back(column);
}

bool has_noted_gaps() { return !gappy_columns().empty(); }

std::string cite_gaps(const Array& value, const Shape& position) {
  const ColumnPointer own = column_of(value);
  const bool is_own = own && own->values.dtype() == DType::f64;
  const std::vector<ColumnPointer> columns = is_own ? std::vector{own} : gappy_columns();
  std::string words;
  for (const ColumnPointer& column : columns) {
    for (int axis = 0; axis < position.rank(); ++axis) {
      const std::int64_t row = position[axis];
      if (value.shape()[axis] != rows_of(*column) || next_gap(*column, row) != row) continue;
      words += cited_gap(*column, row);
      break;
    }
  }
  // A mean, or the carry of a loop, spreads a gap to the rows after it.
  if (words.empty() && (is_own || is_nan(value.to_vector().back()))) {
    for (const ColumnPointer& column : columns) {
      const std::int64_t row = next_gap(*column, 0);
      if (row < rows_of(*column)) words += cited_gap(*column, row);
    }
  }
  return words;
}

std::string cite_gaps(const Array& value) {
  const std::vector<double> values = value.to_vector();
  std::int64_t flat = std::ranges::find_if(values, is_nan) - values.begin();
  if (flat == std::ssize(values)) return "";
  Shape position = value.shape();
  for (int axis = value.rank() - 1; axis >= 0; --axis) {
    position[axis] = flat % value.shape()[axis];
    flat /= value.shape()[axis];
  }
  return cite_gaps(value, position);
}

}  // namespace tracery::detail::inline core
