// Prints the structure of a pytree, in a project of a user's own.
#include <tracery/pytree/pytree.h>

#include <iostream>

int main() {
  const tracery::FrozenDict<double> values{{"mu", 0.0}, {"tau", 1.0}, {"theta", 2.0}};
  std::cout << tracery::tree::flatten(values).def << '\n';
}
