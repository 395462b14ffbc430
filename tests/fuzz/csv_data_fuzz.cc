// Data in a CSV table.
#include <tracery/data/data.h>

#include <cmath>
#include <set>

#include "fuzz/fuzz.h"

void tracery::fuzz::read(std::string_view bytes) {
  const Data data = Data::from_csv(bytes);
  std::set<std::int64_t> lengths;
  for (const std::string& key : data.keys()) {
    succeeds([&] { lengths.insert(data[key].size()); });
    succeeds([&] {
      const std::vector<std::string> labels = data.labels(key);
      const std::vector<double> codes = data.codes(key).to_vector();
      lengths.insert(std::ssize(codes));
      std::set<std::string> used;
      for (const double code : codes) {
        if (!std::isnan(code)) used.insert(labels.at(static_cast<std::size_t>(code)));
      }
      expect(used.size() == labels.size(), "a label is repeated, or has no row");
    });
  }
  expect(lengths.size() <= 1, "the columns differ in length");
}
