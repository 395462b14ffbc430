// A trace is a pytree: this prints its leaves and its static part, then rebuilds it from them.
#include <tracery/tracery.h>

#include <iostream>
using namespace tracery;

void model() {
  Array mu = sample("mu", Normal(0, param("spread", 5.0, constraints::positive)));
  Plate rows("row", 3);
  sample("y", Normal(mu, 1), {.obs = array({0.5, 1.5, 1.0})});
}

int main() {
  Seed seed(0);
  const Trace original = trace(model);
  std::cout << original << "\nLeaves:\n";

  const auto [leaves, def] = tree::flatten(original);
  const std::vector<tree::KeyPath> paths = def.paths();
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    std::cout << "  " << to_string(paths[i]) << " = " << leaves[i] << '\n';
  }
  std::cout << "\nStatic part:\n";
  for (const Site& site : original) std::cout << "  " << tree::flatten(site).def << '\n';

  const auto rebuilt = tree::unflatten<Trace>(def, leaves);
  std::cout << "\nLog density: " << original.log_prob() << " before, " << rebuilt.log_prob()
            << " after rebuilding\n";
  return (original.log_prob() == rebuilt.log_prob()).item<bool>() ? 0 : 1;
}
