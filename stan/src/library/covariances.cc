// The covariance functions of Gaussian processes. They take one list of points or two, and then
// their parameters.

#include <tracery/terms/gp.h>

#include <numbers>

#include "library/builtin.h"

namespace tracery::detail::inline stan {
namespace {

// Stan's takes the distance between points, where Tracery's multiplies over their coordinates.
GpKernel periodic_in_distance(std::span<const Array> given) {
  const std::vector<Array> p(given.begin(), given.end());
  return {"periodic", [p](const Array& x, const Array& y) {
            const Array angles = std::numbers::pi * sqrt(sum(square(x - y), -1)) / p[2];
            return square(p[0]) * exp(-2.0 * square(sin(angles) / p[1]));
          }};
}

}  // namespace

void add_covariances(Library& table) {
  using Parameters = std::span<const Array>;
  const auto add = [&](const char* name, std::size_t count, GpKernel (*kernel)(Parameters)) {
    const std::string reals = count == 1 ? "real" : count == 2 ? "real, real" : "real, real, real";
    std::string forms;
    for (const char* points : {"real[]", "real[], real[]", "vector[]", "vector[], vector[]",
                               "row_vector[]", "row_vector[], row_vector[]"}) {
      forms += text(forms.empty() ? "" : "; ", points, ", ", reals, " -> matrix");
      if (count == 2 && points[0] == 'v') forms += text("; ", points, ", real, real[] -> matrix");
    }
    table.emplace(name, Builtin{forms, [=](const Arguments& x) {
                                  std::vector<Array> given;
                                  for (const Value& value : x.values)
                                    given.push_back(x.context.single(value));
                                  for (const Value& value : x.values.last(count)) {
                                    x.context.require(
                                        all(value.array >= 0.0, Axes::last(value.rank)),
                                        x.call.name + ": a parameter is negative");
                                  }
                                  return kernel(Parameters(given).last(count))(
                                      given[0], given[given.size() - count - 1]);
                                }});
  };
  for (const char* name : {"gp_exp_quad_cov", "cov_exp_quad"}) {
    add(name, 2, [](Parameters p) { return kernels::squared_exponential(p[0], p[1]); });
  }
  add("gp_exponential_cov", 2, [](Parameters p) { return kernels::matern12(p[0], p[1]); });
  add("gp_matern32_cov", 2, [](Parameters p) { return kernels::matern32(p[0], p[1]); });
  add("gp_matern52_cov", 2, [](Parameters p) { return kernels::matern52(p[0], p[1]); });
  add("gp_periodic_cov", 3, periodic_in_distance);
  add("gp_dot_prod_cov", 1,
      [](Parameters p) { return kernels::linear(1.0) + kernels::constant(p[0]); });
}

}  // namespace tracery::detail::inline stan
