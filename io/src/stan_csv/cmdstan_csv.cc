#include "io/cmdstan_csv.h"

#include "stan_csv/format.h"

namespace tracery::detail::inline io {

void read_draw(const std::vector<Array>& draws, std::int64_t row, std::vector<double>& values) {
  values.clear();
  for (const Array& array : draws) {
    const std::int64_t width = array.shape().drop_first(2).elements();
    const auto append = [&](auto all) {
      values.insert(values.end(), all.begin() + row * width, all.begin() + (row + 1) * width);
    };
    array.dtype() == DType::f64 ? append(array.reals()) : append(array.integers());
  }
}

CmdStanCsv::CmdStanCsv(const std::string& path, std::optional<int> digits)
    : file_(path), digits_(digits) {}

CmdStanCsv::~CmdStanCsv() = default;

void CmdStanCsv::header(const std::vector<NamedColumn>& statistics,
                        const std::vector<NamedColumn>& columns, std::size_t values) {
  columns_ = std::make_unique<const StanCsvColumns>(statistics, columns, values, digits_);
  buffer_ += columns_->header();
}

void CmdStanCsv::row(std::span<const double> statistics, std::span<const double> values) {
  constexpr std::size_t full = std::size_t{1} << 18;
  const std::size_t used = buffer_.size();
  buffer_.resize(used + columns_->room_for_row());
  buffer_.resize(columns_->write_row(&buffer_[used], statistics, values) - buffer_.data());
  if (buffer_.size() < full) return;
  file_.write(buffer_);
  buffer_.clear();
}

void CmdStanCsv::commit() {
  file_.write(buffer_);
  file_.commit_without_waiting();
}

}  // namespace tracery::detail::inline io
