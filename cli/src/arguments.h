// The commands and flags of a model program.
#pragma once

#include <tracery/infer/nuts.h>
#include <tracery/io/checkpoint.h>
#include <tracery/pytree/error.h>

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

namespace tracery::cli {

class UsageError : public Error {
 public:
  using Error::Error;
};

struct Arguments {
  std::string program_name{};
  std::vector<std::string> data_files{};
  NutsOptions nuts{};
  std::optional<std::string> csv_folder{};
  std::vector<std::string> init_files{};
  CheckpointOptions checkpoint{};  // none without a file
};

// `words` starts with the program's path. Returns nothing if they ask for help, which goes to
// `out`.
std::optional<Arguments> parse_arguments(const std::vector<std::string>& words,
                                         const std::string& description, std::ostream& out);

}  // namespace tracery::cli
