// Each group's mean has a normal posterior, which the tests know. A missing y is left out.
#include <tracery/tracery.h>
using namespace tracery;

void groups(const Data& data) {
  const auto count = std::ssize(data.labels("group"));
  const Array mean = plate("group", count, [] { return sample("mean", Normal(0, 10)); });
  const Array y = data["y"];
  const Plate rows("row", y.size());
  const Mask present(!isnan(y));
  sample("y", Normal(mean[data.codes("group")], 1), {.obs = y});
}

TRACERY_EXPORT_MODEL(groups);
