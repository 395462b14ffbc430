// A program in the Stan language, as a model function.
#pragma once

#include <tracery/data/data.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

namespace detail::inline stan {
class LoadedProgram;
}

struct StanOptions {
  std::vector<std::string> include_paths{};  // searched after the folder of the including file
  std::uint64_t seed = 0;                    // of the draws in transformed data
  // Takes each line that the program prints, from any thread. Without it, nothing is printed.
  std::function<void(std::string_view)> print{};
};

// A variable that a block declares outside any braces.
struct StanVariable {
  enum class Block : std::uint8_t {
    data,
    parameters,
    transformed_parameters,
    generated_quantities
  };

  std::string name{};
  Block block = Block::data;
  bool is_integer = false;
  int dimensions = 0;                   // of a tuple, those of the array around it
  std::vector<StanVariable> members{};  // of a tuple; they have no names
};

// Parameters are latent sites, and transformed parameters and generated quantities deterministic
// ones, in the program's order. Member 2 of a tuple `t` is the site "t:2", and that of tuple 1
// of an array is "t.1:2".
class StanModel {
 public:
  static constexpr std::int64_t max_source_bytes = std::int64_t{1} << 22;  // with what it includes
  static constexpr int max_nesting = 1000;  // of statements, expressions and types
  static constexpr int max_included_files = 256;

  // These parse and check the program. An Error shows the line at fault.
  static StanModel read(const std::string& path, const StanOptions& options = {});
  static StanModel from_text(std::string_view source, const std::string& name = "model.stan",
                             const StanOptions& options = {});

  void operator()(const Data& data) const;

  // The file's, without its folder and extension.
  const std::string& name() const;
  // With each #include replaced by its file.
  const std::string& text() const;
  std::vector<StanVariable> variables() const;
  const std::vector<std::string>& included_files() const;

 private:
  explicit StanModel(std::shared_ptr<const detail::LoadedProgram> program);

  std::shared_ptr<const detail::LoadedProgram> program_;
};

}  // namespace tracery
#pragma GCC visibility pop
