// An array in NumPy's .npy format.
#include "fuzz/fuzz.h"
#include "npy/npy.h"

void tracery::fuzz::read(std::string_view bytes) {
  const Array values = detail::parse_npy(bytes, "x.npy", 100'000);
  expect(values.to_vector().size() <= bytes.size(), "the array is larger than its file");
}
