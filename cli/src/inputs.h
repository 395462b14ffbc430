// What every command of a model takes: --data, --seed and --threads.
#pragma once

#include <cstdint>

#include <string>
#include <vector>

#include "flags.h"
#include "program.h"

namespace tracery::cli {

struct Inputs {
  std::vector<std::string> data_files{};
  std::string shards_file{};
  std::uint64_t seed = 0;
  int threads = 0;

  void validate() const;

  Flags flags();
  // Those, and --shards.
  Flags flags_for_fitting();
  // Without files, the program's default data, whose note is printed.
  Data load(const Program& program, std::ostream& out) const;
};

Data read_merged(const std::vector<std::string>& files);
Values read_values(const std::vector<std::string>& files);

}  // namespace tracery::cli
