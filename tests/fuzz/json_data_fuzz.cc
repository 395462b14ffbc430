// Data in JSON.
#include <tracery/data/data.h>

#include "fuzz/fuzz.h"

void tracery::fuzz::read(std::string_view bytes) {
  const Data data = Data::from_json(bytes);
  for (const std::string& key : data.keys()) {
    succeeds([&] {
      const Array value = data[key];
      expect(value.to_vector().size() <= bytes.size(), "an array is larger than its text");
      data.integer(key);
    });
  }
}
