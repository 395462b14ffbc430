// Sees the columns of categories that a model asks its Data for, and may give them other codes.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "core/table_column.h"

namespace tracery::detail::inline data {

// A column's name and the labels that its own table gives it. Two tables may share a name.
using ColumnKey = std::pair<std::string, Labels>;
// The labels whose positions are to be a column's codes. They include its own.
using Codings = std::map<ColumnKey, Labels>;

// Acts on its thread for as long as it lives.
class ColumnScope {
 public:
  struct Read {
    ColumnPointer own;    // as its table has it
    ColumnPointer given;  // as the model got it
    bool has_codes;       // the model asked for more than the labels
  };

  // The codings must outlive it.
  explicit ColumnScope(const Codings* codings = nullptr);
  ~ColumnScope();
  ColumnScope(const ColumnScope&) = delete;
  ColumnScope& operator=(const ColumnScope&) = delete;

  const std::vector<Read>& reads() const { return reads_; }

  // These pass an entry of the data through the open scopes, from the innermost outwards.
  static Array values_of(const Array& entry);
  static const Labels& labels_of(const ColumnPointer& column);

 private:
  const Read& read(const ColumnPointer& column, bool has_codes);

  const Codings* codings_;
  ColumnScope* outer_;
  std::vector<Read> reads_;
};

// The position of each label among `all`, or -1.
std::vector<std::int64_t> positions_in(const Labels& all, const Labels& labels);

}  // namespace tracery::detail::inline data
