// Reads a variable of the data block.

#include "core/origin.h"
#include "data/entries.h"
#include "run/loaded_program.h"

namespace tracery::detail::inline stan {

std::pair<Array, Array> read_variable(const Data& data, const Domain& domain) {
  const std::string& name = domain.name;
  const DType dtype = dtype_for(domain.element);
  if (domain.shape.elements() == 0 && !data.contains(name)) return {zeros(domain.shape, dtype), 0};
  const Array given = data[name];
  // R cannot tell a scalar from a vector of one.
  const bool fits = given.shape() == domain.shape ||
                    (given.size() <= 1 && given.size() == domain.shape.elements());
  if (!fits) {
    const auto size_of = [](const Shape& shape) {
      return shape.empty() ? "a scalar" : text("of size ", shape);
    };
    fail("'", name, "' is declared as ", size_of(domain.shape), ", but in the data it is ",
         size_of(given.shape()));
  }
  Array value = reshape(given, domain.shape);
  if (DataAccess::is_text(data, name)) value = value + 1;  // Stan counts categories from 1
  if (dtype == DType::i64 && value.is_concrete()) {
    const Array wrong = reshape(floor(value) != value || abs(value + 0.5) > INT32_MAX + 0.5, {-1});
    if (!known_false(wrong)) {
      const auto first = argmax(wrong).item<std::int64_t>();
      fail(entry_name(name, domain.shape, first), " is ", reshape(value, {-1})[first],
           ", but it is declared as an int");
    }
  }
  return {astype(value, dtype), given};
}

}  // namespace tracery::detail::inline stan
