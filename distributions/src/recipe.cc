// The static data of distributions and constraints, as a saved treedef holds it.
#include "recipe.h"

#include <tracery/distributions/distributions.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "pytree/parts.h"
#include "support/text.h"

namespace tracery::detail::inline distributions {
namespace {

using tree::detail::PartReader;
using tree::detail::PartWriter;

constexpr int deepest_family = 256;
constexpr const char* named_kind = "named";

void require_recipe(bool holds, const Recipe& recipe) {
  if (!holds) throw Error(text("the saved family '", shortened(recipe.kind), "' is damaged"));
}

std::vector<std::string> names_of(const Family& family) {
  std::vector<std::string> names{family.name()};
  for (const Parameter& parameter : family.parameters()) names.push_back(parameter.name);
  return names;
}

class NamedFamilies {
 public:
  static NamedFamilies& all() {
    static NamedFamilies instance;
    return instance;
  }

  void add(const SharedFamily& family) {
    const std::scoped_lock lock(mutex_);
    const auto [place, is_new] = families_.try_emplace(names_of(*family), family);
    if (!is_new && place->second && !place->second->equals(*family)) place->second = nullptr;
  }

  // Null unless just one family has these names.
  SharedFamily find(const std::vector<std::string>& names) {
    std::call_once(has_built_ins_, [this] {
      for (const SharedFamily& family : built_in_families()) add(family);
    });
    const std::scoped_lock lock(mutex_);
    const auto found = families_.find(names);
    return found == families_.end() ? nullptr : found->second;
  }

 private:
  std::once_flag has_built_ins_;
  std::mutex mutex_;
  std::map<std::vector<std::string>, SharedFamily> families_;
};

Recipe recipe_of(const Family& family) {
  if (const auto* composite = dynamic_cast<const HasRecipe*>(&family)) return composite->recipe();
  Recipe recipe{.kind = named_kind, .words = names_of(family)};
  if (const SharedFamily known = NamedFamilies::all().find(recipe.words);
      known && known->equals(family))
    return recipe;
  throw Error(text(
      "tree::serialize: the family '", family.name(),
      "' cannot be saved. One of your own must come ",
      "from family_of<F>(), and differ from every other in its name or its parameters' names"));
}

SharedFamily make_named(const Recipe& recipe) {
  require_recipe(!recipe.words.empty(), recipe);
  if (SharedFamily known = NamedFamilies::all().find(recipe.words)) return known;
  throw Error(text("no single family is named '", shortened(recipe.words[0]),
                   "' and has the saved parameters. ",
                   "If it is one of your own, call family_of<F>() first"));
}

SharedFamily make_family(const Recipe& recipe) {
  static const std::map<std::string, SharedFamily (*)(const Recipe&)> makers{
      {named_kind, make_named},
      {"Gated", make_gated},
      {"Either", make_either},
      {"Independent", make_independent},
      {"Masked", make_masked},
      {"Censored", make_censored},
      {"IntervalCensored", make_interval_censored},
      {"MixtureSameFamily", make_mixture},
      {"MixtureGeneral", make_mixture},
      {"Transformed", make_transformed},
      {"Truncated", make_truncated},
      {"Folded", make_folded},
      {"Flat", make_flat},
      {"Ordered", make_ordered},
      {"ICAR", make_spatial},
      {"CAR", make_spatial},
      {"LKJ", [](const Recipe& r) { return LKJ(r.number(0)).family(); }},
      {"LKJCholesky", [](const Recipe& r) { return LKJCholesky(r.number(0)).family(); }},
      {"GaussianRandomWalk",
       [](const Recipe& r) { return GaussianRandomWalk(1.0, r.number(0)).family(); }},
      {"ZeroSumNormal", [](const Recipe& r) { return ZeroSumNormal(1.0, r.shape()).family(); }}};
  require_recipe(makers.contains(recipe.kind), recipe);
  return makers.at(recipe.kind)(recipe);
}

void check_depth(int depth) {
  if (depth > deepest_family)
    throw Error(text("distributions are nested past the limit of ", deepest_family));
}

void write_family(PartWriter& out, const Family& family, int depth) {
  check_depth(depth);
  const Recipe recipe = recipe_of(family);
  out.text(recipe.kind);
  out.list(recipe.parts, [&](const SharedFamily& part) { write_family(out, *part, depth + 1); });
  out.list(recipe.numbers, [&](std::int64_t number) { out.number(number); });
  out.list(recipe.words, [&](const std::string& word) { out.text(word); });
}

SharedFamily read_family(PartReader& in, int depth) {
  check_depth(depth);
  Recipe recipe{in.text()};
  in.list([&] { recipe.parts.push_back(read_family(in, depth + 1)); });
  in.list([&] { recipe.numbers.push_back(in.number(0, Array::max_size)); });
  in.list([&] { recipe.words.push_back(in.text()); });
  return make_family(recipe);
}

}  // namespace

const SharedFamily& Recipe::part(std::size_t index) const {
  require_recipe(index < parts.size(), *this);
  return parts[index];
}

std::int64_t Recipe::number(std::size_t index) const {
  require_recipe(index < numbers.size(), *this);
  return numbers[index];
}

Shape Recipe::shape() const {
  require_recipe(numbers.size() <= Shape::max_rank, *this);
  return numbers;
}

SharedFamily known_by_name(SharedFamily family) {
  NamedFamilies::all().add(family);
  return family;
}

std::string DistributionLayout::serialize() const {
  PartWriter out;
  out.list(expanded, [&](std::int64_t extent) { out.number(extent); });
  out.number(family ? 1 : 0);
  if (family) write_family(out, *family, 1);
  return out.bytes();
}

DistributionLayout DistributionLayout::deserialize(std::string_view bytes) {
  PartReader in(bytes);
  DistributionLayout layout;
  in.list([&] { layout.expanded.push_back(in.number(0, Array::max_size)); });
  if (in.flag()) layout.family = read_family(in, 1);
  in.require_end();
  return layout;
}

std::string ConstraintLayout::serialize() const {
  PartWriter out;
  for (const int number : {static_cast<int>(kind), independent_axes, zero_sum_axes})
    out.number(number);
  if (kind == Constraint::Kind::zero_sum_groups)
    out.list(groups, [&](std::int64_t group) { out.number(group + 1); });
  return out.bytes();
}

ConstraintLayout ConstraintLayout::deserialize(std::string_view bytes) {
  PartReader in(bytes);
  const auto axes = [&] { return static_cast<int>(in.number(0, Shape::max_rank)); };
  ConstraintLayout layout{static_cast<Constraint::Kind>(
                              in.number(0, static_cast<int>(Constraint::Kind::zero_sum_groups))),
                          axes(), axes()};
  if (layout.kind == Constraint::Kind::zero_sum_groups)
    in.list([&] { layout.groups.push_back(in.number(0, Array::max_size) - 1); });
  in.require_end();
  return layout;
}

}  // namespace tracery::detail::inline distributions
