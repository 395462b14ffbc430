// Gives a fuzz target each file of a folder. Past findings, named finding-*, may be refused. The
// other seeds must be accepted, or the fuzzer would start far from the format.
#include <filesystem>
#include <iostream>

#include "fuzz/fuzz.h"
#include "support/files.h"

int main(int count, char** arguments) {
  using namespace tracery;
  constexpr std::int64_t max_seed_bytes = 1 << 20;
  fuzz::expect(count == 2, "name the folder of seeds");
  fuzz::expect(!std::filesystem::is_empty(arguments[1]), "there are no seeds");
  for (const auto& seed : std::filesystem::directory_iterator(arguments[1])) {
    std::cerr << seed.path() << '\n';
    const std::string bytes = detail::read_file(seed.path(), max_seed_bytes);
    if (seed.path().filename().string().starts_with("finding-")) {
      fuzz::succeeds([&] { fuzz::read(bytes); });
    } else {
      fuzz::read(bytes);
    }
  }
}
