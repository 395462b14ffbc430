// CmdStan's tree of arguments, as in `sample adapt delta=0.9 data file=d.json`.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracery::cli::cmdstan {

struct Argument {
  enum class Kind : std::uint8_t { group, choice, flag, whole, real, text };

  std::string name{};
  Kind kind = Kind::group;
  std::string value{};               // at first the default; of a choice, the name of a child
  std::vector<Argument> children{};  // those of a choice are groups
  double least = 0;                  // a real must lie above it, and below `most`
  double most = INFINITY;

  std::string refusal{};        // why it cannot be honoured, if so
  bool allows_default = false;  // which then asks for nothing
  bool is_given = false;
  bool is_refused = false;
};

// With their defaults, and what is refused.
Argument argument_tree();

class Arguments {
 public:
  // Throws for a word that is unknown or out of its range.
  explicit Arguments(const std::vector<std::string>& words);
  // Throws for the first one that cannot be honoured.
  void require_support() const;

  // A key is the end of a path, such as "adapt.delta", within the choices that were made.
  bool has(std::string_view key) const { return find(key).is_given; }
  const std::string& text(std::string_view key) const { return find(key).value; }
  bool flag(std::string_view key) const { return text(key) == "true"; }
  std::int64_t whole(std::string_view key) const;
  int count(std::string_view key) const { return static_cast<int>(whole(key)); }
  double real(std::string_view key) const;

  // For what is known only at run time, or differs between chains.
  void set(std::string_view key, std::string value);

  // As CmdStan lists them. Each line starts with `prefix`.
  std::string lines(const std::string& prefix) const;
  const Argument& root() const { return root_; }

 private:
  const Argument& find(std::string_view key) const;

  Argument root_ = argument_tree();
};

// All of them, with the reasons for those that are refused.
std::string help_on_arguments();

}  // namespace tracery::cli::cmdstan
