// Each rank reads a table's header, and the lines that start in its share of the bytes.
#include <absl/strings/str_replace.h>
#include <tracery/core/ops.h>
#include <tracery/io/ranks.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "core/origin.h"
#include "data/delimited.h"
#include "data/entries.h"
#include "io/message.h"
#include "io/world.h"
#include "support/files.h"
#include "support/unicode.h"

namespace tracery {
namespace detail::inline io {
namespace {

struct Share {
  std::string head;  // up to the end of the header
  std::string rows;
  bool has_one_column = false;

  char line_end() const { return head.ends_with('\r') ? '\r' : '\n'; }
};

void read_head(const std::string& path, Share& share) {
  constexpr std::size_t longest_head = 4 << 20;
  std::string start = start_of_file(path, longest_head);
  if (start.size() == longest_head) start.resize(start.find_last_of("\r\n") + 1);
  std::string_view bytes = start;
  consume(bytes, byte_order_mark);
  if (trimmed(bytes).starts_with('{'))
    throw Error("data: '" + path + "' is JSON, but shards come from a CSV table");
  if (bytes.find('\0') != std::string_view::npos)
    Data::from_csv(start, path);  // which says why not
  const csv::TableHead head = csv::head_of_table(start, path);
  share.head = start.substr(0, head.bytes);
  share.has_one_column = head.has_one_column;
}

Share read_share(const std::string& path) {
  std::error_code failure;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, failure));
  if (failure) fail_on_file("read", path, failure);
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_on_file("read", path);
  Share share;
  read_head(path, share);
  const auto start_of = [&](std::int64_t rank) -> std::int64_t {
    const std::int64_t first = std::ssize(share.head);
    if (rank == 0) return first;
    file.clear();
    file.seekg(first + (size - first) * rank / world::size() - 1);
    file.ignore(std::numeric_limits<std::streamsize>::max(), share.line_end());
    return file.eof() ? size : static_cast<std::int64_t>(file.tellg());
  };
  const std::int64_t end = start_of(world::rank() + 1);
  const std::int64_t begin = start_of(world::rank());
  if (begin >= end) throw Error("data: '" + path + "' has too few lines to give each rank some");
  if (end - begin > Data::max_file_bytes) {
    throw Error(text("data: a rank's share of '", path, "' is over the limit of ",
                     Data::max_file_bytes, " bytes; use more ranks"));
  }
  share.rows.resize(end - begin);
  file.clear();
  if (!file.seekg(begin).read(share.rows.data(), end - begin)) fail_on_file("read", path);
  return share;
}

// The labels of all ranks are read again as one column, which orders them as the whole table would.
void recode(DataEntry& entry, const std::vector<std::vector<std::string>>& labels) {
  std::string column = "label\n";
  std::int64_t own_start = 0;
  for (int rank = 0; rank < world::size(); ++rank) {
    if (rank < world::rank()) own_start += std::ssize(labels[rank]);
    for (const std::string& label : labels[rank])
      column += text('"', absl::StrReplaceAll(label, {{"\"", "\"\""}}), "\"\n");
  }
  const Data all = Data::from_csv(column, entry.file);
  const Array missing = isnan(entry.value);
  const Array codes =
      take(all.codes("label"),
           own_start * !missing + astype(where(missing, 0, entry.value), DType::i64));
  entry = {any(missing).item<bool>() ? where(missing, NAN, codes) : codes, entry.file, "",
           all.labels("label")};
}

// One rank alone may not see what shows that 1.234 is a thousand.
void agree_on_decimal_marks(Data& data) {
  for (auto& [key, entry] : DataAccess::entries(data)) {
    const std::vector<std::string> marks = world::gather_everywhere({entry.decimal_mark});
    if (std::ranges::count(marks, ".") == 0 || std::ranges::count(marks, ",") == 0) continue;
    entry = {.file = entry.file,
             .fault =
                 "reads with a decimal point on some ranks and a decimal comma on others; "
                 "save the table with decimal points and without thousands separators"};
  }
}

void agree_on_labels(Data& data) {
  for (auto& [key, entry] : DataAccess::entries(data)) {
    std::vector<std::vector<std::string>> labels;
    bool is_text = !entry.labels.empty();
    for (const std::string& flag : world::gather_everywhere(is_text ? "text" : ""))
      is_text = is_text || !flag.empty();
    if (!is_text) {
      entry.as_categories = [file = entry.file] {
        return DataEntry{.file = file,
                         .fault =
                             "is a sharded column of numbers, which each rank would code in its "
                             "own way; number the groups from 0, and index by them"};
      };
      continue;
    }
    world::together([&, &name = key, &own = entry] {
      if (own.labels.empty()) own = {data.codes(name), own.file, "", data.labels(name)};
    });
    for (const std::string& bytes : world::gather_everywhere(to_message(entry.labels))) {
      labels.push_back(from_message<std::vector<std::string>>(bytes));
    }
    world::together([&, &own = entry] { recode(own, labels); });
  }
}

}  // namespace
}  // namespace detail::inline io

Data read_shard(const std::string& path) {
  using namespace detail;
  Share share;
  std::string whole;
  world::together([&] {
    share = read_share(path);
    whole = text(std::filesystem::file_size(path), ' ', share.head);
  });
  if (std::ranges::count(world::gather_everywhere(whole), whole) != world::size()) {
    throw SharedError("data: the ranks see different files at '" + path +
                      "'; each reads its share of one whole table");
  }
  const std::vector<std::string> counts =
      world::gather_everywhere(to_message(std::ranges::count(share.rows, share.line_end())));
  // Blank lines in the place of the other ranks' keep the line numbers of messages right.
  std::int64_t lines_before = 0;
  for (int rank = 0; rank < world::rank() && !share.has_one_column; ++rank)
    lines_before += from_message<std::int64_t>(counts[rank]);
  Data data;
  world::together([&] {
    share.rows.insert(0, share.head + std::string(lines_before, share.line_end()));
    data = Data::from_csv(share.rows, path);
  });
  const std::vector<std::string> keys = world::gather_everywhere(to_message(data.keys()));
  if (std::ranges::count(keys, keys[0]) != world::size()) {
    throw SharedError("data: the ranks find different columns in '" + path +
                      "'; give it a plain header in its first line");
  }
  agree_on_decimal_marks(data);
  agree_on_labels(data);
  return data;
}

}  // namespace tracery
