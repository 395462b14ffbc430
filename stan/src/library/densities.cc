// The functions that each distribution has: its density, its tails and its draws.

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <numbers>

#include "core/internal_ops.h"
#include "core/origin.h"
#include "distributions/checks.h"
#include "library/law.h"

namespace tracery::detail::inline stan {
namespace {

std::vector<std::string> words_of(const Law& law) { return absl::StrSplit(law.arguments, ", "); }

int event_rank_of(const std::string& word) {
  return word == "matrix" ? 2 : word.starts_with("vector") || word.ends_with("[]") ? 1 : 0;
}

// Parameters that are known are refused at once, unless an idle lane could be to blame.
Distribution checked_law(const Law& law, const Arguments& x, const std::vector<Array>& given) {
  Distribution distribution = law.make(given);
  if (!x.context.is_masked() &&
      std::ranges::none_of(x.values, [](const Value& v) { return v.length.has_value(); })) {
    check_parameters(distribution, true);
  }
  return distribution;
}

Array total_over_entries(const Law& law, const Arguments& x, const Array& terms) {
  return law.is_vectorised(x.values) ? sum(x.unpadded(terms, 0), -1) : terms;
}

Array density_of(const Law& law, const Arguments& x) {
  checked_law(law, x, law.aligned(x.values));
  return total_over_entries(law, x, law.log_density(x.values));
}

Array tails_of(const Law& law, const Arguments& x, bool upper) {
  const std::vector<Array> given = law.aligned(x.values);
  const Distribution distribution = checked_law(law, x, given);
  return patch(has_valid_parameters(distribution),
               upper ? distribution.log_sf(given[0]) : distribution.log_cdf(given[0]),
               not_a_number);
}

Array draws_of(const Law& law, const Arguments& x) {
  // A variate's size or total comes as an argument here, so this stands in for the variate.
  const std::string variate = words_of(law)[0];
  std::vector<Value> values(x.values.begin(), x.values.end());
  Value stand_in{0.0};
  if (law.name.starts_with("lkj")) {
    stand_in = {zeros({x.size(0), x.size(0)}), 2};
    values.erase(values.begin());
  } else if (variate == "int[]") {
    stand_in = {values.back().widened(1), 1};
    values.pop_back();
  } else {
    stand_in = {zeros(Shape().padded(event_rank_of(variate))), event_rank_of(variate)};
  }
  values.insert(values.begin(), stand_in);
  const Distribution distribution = checked_law(law, x, law.aligned(values));
  const int entries = law.is_vectorised(values) ? 1 : 0;
  const Shape batch = broadcast_shapes(x.context.lane_shape() + Shape().padded(entries),
                                       distribution.batch_shape());
  const Array valid = has_valid_parameters(distribution);
  x.context.require(all(valid, Axes::last(std::min(entries, valid.rank()))),
                    x.call.name + ": a parameter is not valid");
  return distribution.expand(batch).sample(x.context.fresh_key());
}

std::string draw_forms(const Law& law) {
  std::vector<std::string> words = words_of(law);
  const std::string variate = words[0];
  words.erase(words.begin());
  const std::string given = absl::StrJoin(words, ", ");
  const auto vectors = given.find("vectors");
  const auto with = [&](const char* type) {
    return std::string(given).replace(vectors, sizeof("vectors") - 1, type);
  };
  if (variate == "vectors")
    return text(with("vec"), " -> vector; ", with("vector[]"), " -> vector[]; ",
                with("row_vector[]"), " -> vector[]");
  if (variate == "int[]") return given + ", int -> int[]";
  if (variate == "matrix")
    return (law.name.starts_with("lkj") ? "int, " : "") + given + " -> matrix";
  if (law.name.starts_with("categorical")) return "vector -> int";
  if (law.name.starts_with("ordered")) return "real, vector -> int";
  return given + (variate == "ints" ? " -> counts" : " -> draws");
}

void add_law(Library& table, const Law& law) {
  const auto add = [&](const std::string& name, const std::string& forms, Padding padding,
                       std::function<Array(const Arguments&)> apply) -> Builtin& {
    return table.emplace(name, Builtin{forms, std::move(apply), padding})->second;
  };
  const Padding padding = law.has == Law::Has::tails ? Padding::handled : Padding::refused;
  const std::string summed = law.arguments + " -> real";
  Builtin& density = add(law.name + (law.arguments.starts_with("int") ? "_lpmf" : "_lpdf"), summed,
                         padding, [&law](const Arguments& x) { return density_of(law, x); });
  density.law = law.convert == nullptr ? &law : nullptr;
  if (law.has == Law::Has::density) return;
  add(law.name + "_rng", draw_forms(law), Padding::refused,
      [&law](const Arguments& x) { return draws_of(law, x); });
  if (law.has == Law::Has::draws) return;

  for (const bool upper : {false, true}) {
    const std::string name = law.name + (upper ? "_lccdf" : "_lcdf");
    add(name, summed, padding, [&law, upper](const Arguments& x) {
      return total_over_entries(law, x, tails_of(law, x, upper));
    }).tail_of = law.name.c_str();
    add("#" + name, law.arguments + " -> draws", Padding::refused,
        [&law, upper](const Arguments& x) { return tails_of(law, x, upper); })
        .tail_of = law.name.c_str();
  }
  add(law.name + "_cdf", summed, padding, [&law](const Arguments& x) {
    return exp(total_over_entries(law, x, tails_of(law, x, false)));
  }).tail_of = law.name.c_str();
}

// What `T[lower, upper]` adds, from the variate, the bounds and the logarithm of the mass between.
Array truncation(const Arguments& x) {
  const int rank = std::max(x.values[0].rank, x.values[3].rank);
  const Array y = x.values[0].widened(rank);
  const Array terms = -x.values[3].widened(rank);
  const Array inside = y >= x.values[1].widened(rank) && y <= x.values[2].widened(rank);
  const Shape shape = broadcast_shapes(inside.shape(), terms.shape());
  return sum(
      broadcast_to(patch(known_true(inside) ? Array(true) : inside, terms, -infinity), shape),
      Axes::last(rank));
}

// The linear predictor of a GLM, from the predictors, the coefficients and any intercept.
Array linear_predictor(const Arguments& x) {
  Value found{product(x.values[0], x.values[1]), x.values[0].rank + x.values[1].rank - 2};
  if (x.count() == 2) return found.array;
  const Value& intercept = x.values[2];
  if (x.values[1].rank == 2) return found.array + (found.rank == 2 ? expand_dims(x[2], -2) : x[2]);
  if (found.rank == 1 && intercept.rank == 1) require_same_shape(found, intercept);
  const int rank = std::max(found.rank, intercept.rank);
  return found.widened(rank) + intercept.widened(rank);
}

}  // namespace

bool Law::is_vectorised(std::span<const Value> values) const {
  const std::vector<std::string> words = words_of(*this);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].rank > event_rank_of(words[i])) return true;
  }
  return false;
}

std::vector<Array> Law::aligned(std::span<const Value> values) const {
  const std::vector<std::string> words = words_of(*this);
  const bool has_entries = is_vectorised(values);
  const Value* first = nullptr;
  std::vector<Array> arrays;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Value& value = values[i];
    if (value.rank == event_rank_of(words[i])) {
      arrays.push_back(has_entries && !value.lanes().empty()
                           ? expand_dims(value.array, -1 - value.rank)
                           : value.array);
      continue;
    }
    if (first == nullptr) first = &value;
    if (first->size() != value.size()) {
      fail(name, ": the sizes must match, but argument ", first - values.data() + 1, " has ",
           first->size(), " entries and argument ", i + 1, " has ", value.size());
    }
    if (value.length.has_value() || first->length.has_value()) require_same_shape(*first, value);
    arrays.push_back(value.array);
  }
  return arrays;
}

Array Law::log_density(std::span<const Value> values) const {
  const std::vector<Array> given = aligned(values);
  const Distribution distribution = make(given);
  return patch(has_valid_parameters(distribution),
               distribution.log_prob(convert != nullptr ? convert(given[0]) : given[0]),
               not_a_number);
}

void add_densities(Library& table) {
  for (const Law& law : laws()) add_law(table, law);
  add_other_densities(table);
  table.emplace("#truncation", Builtin{"reals, real, real, reals -> real", truncation});
  table.emplace(
      "#linear",
      Builtin{
          "matrix, vector -> vector; row_vector, vector -> real; matrix, vector, real -> vector; "
          "matrix, vector, vector -> vector; row_vector, vector, real -> real; "
          "row_vector, vector, vector -> vector; matrix, matrix, vector -> vector[]; "
          "row_vector, matrix, vector -> vector",
          linear_predictor});
}

}  // namespace tracery::detail::inline stan
