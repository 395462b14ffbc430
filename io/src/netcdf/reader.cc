#include "netcdf/reader.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "core/origin.h"
#include "netcdf/checksum.h"
#include "netcdf/layout.h"
#include "netcdf/records.h"
#include "netcdf/root.h"

namespace tracery::detail::inline io {
namespace netcdf {
namespace {

constexpr std::int64_t most_chains = 1 << 16;

// One of them takes the posterior's place in our files of predictions.
constexpr std::array prediction_groups{predictions_group, "prior_predictive"};

template <class Number>
std::vector<std::string> as_texts(std::span<const Number> numbers) {
  std::vector<std::string> texts;
  std::array<char, 32> digits{};
  for (const Number number : numbers) {
    texts.emplace_back(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }
  return texts;
}

// Numbers are labels too, such as years, unless they just count the positions.
std::vector<std::string> labels_of(const Field& coordinate) {
  if (coordinate.texts) return *coordinate.texts;
  if (coordinate.dtype == DType::f64) return as_texts(coordinate.values.reals());
  const auto numbers = coordinate.values.integers();
  for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
    if (numbers[i] != i) return as_texts(numbers);
  }
  return {};
}

// `field` has chain and draw in front.
Variable variable_of(const Field& field, const std::unordered_map<std::string, Dim>& known_dims,
                     bool is_ours) {
  Variable variable{attribute(field.attributes, name_attribute, field.name),
                    field.shape.drop_first(2), field.dtype};
  variable.deterministic = field.attributes.contains(deterministic_attribute);
  for (int axis = 0; axis < variable.shape.rank(); ++axis) {
    const std::string& stored = field.dims[axis + 2];
    const auto known = known_dims.find(stored);
    Dim dim = known == known_dims.end() ? Dim{stored} : known->second;
    if (!is_ours && stored.starts_with(field.name + "_dim_")) dim.name.clear();  // ArviZ made it up
    if (std::ssize(dim.labels) != variable.shape[axis]) dim.labels.clear();
    if (dim.name.empty() && dim.labels.empty()) continue;
    variable.dims.resize(variable.shape.rank());
    variable.dims[axis] = std::move(dim);
  }
  return variable;
}

class FitReader {
 public:
  explicit FitReader(const Groups& groups)
      : root_(read_root(groups[0].attributes)), is_ours_(root_.has_value()) {
    for (const Group& group : groups) groups_[group.name] = &group;
  }

  Fit read() const {
    std::vector<Fit> surplus;
    while (is_ours_ && find(prefix_of_surplus(surplus.size()) + posterior_group) != nullptr) {
      surplus.push_back(read(prefix_of_surplus(surplus.size()), {}));
    }
    const Fit fit = read("", std::move(surplus));
    return root_ ? root_->notes.added_to(fit) : fit;
  }

 private:
  const Group* find(const std::string& name) const {
    const auto found = groups_.find(name);
    return found == groups_.end() ? nullptr : found->second;
  }

  Fit read(const std::string& prefix, std::vector<Fit> surplus) const {
    const Group* posterior = find(prefix + posterior_group);
    for (const char* name : prediction_groups) {
      if (posterior == nullptr && is_ours_) posterior = find(name);
    }
    if (posterior == nullptr) throw Error("it has no group named posterior");
    std::unordered_map<std::string, Dim> dims;
    Shape layout{0, 0};
    for (const Field& field : posterior->fields) {
      if (!field.is_coordinate()) continue;
      if (field.name == chain_dim || field.name == draw_dim) {
        layout[field.name == chain_dim ? 0 : 1] = field.shape[0];
      } else {
        dims[field.name] = {attribute(field.attributes, name_attribute, field.name),
                            labels_of(field)};
      }
    }
    std::vector<Variable> variables;
    std::vector<Array> draws;
    for (const Field& stored : posterior->fields) {
      const Field field = chain_and_draw_first(stored);
      // What is left out is a coordinate, or some other note on the draws.
      if (field.texts || field.dims.size() < 2) continue;
      if (field.dims[0] != chain_dim || field.dims[1] != draw_dim) continue;
      variables.push_back(variable_of(field, dims, is_ours_));
      draws.push_back(field.values);
      layout = field.shape.first(2);
    }
    if (variables.empty() && !is_ours_) {
      throw Error("its posterior has no numbers with the dimensions chain and draw");
    }
    if (layout[0] > most_chains)
      throw Error(text("it is past the limit of ", most_chains, " chains"));
    const Group* stats = find(prefix + stats_group);
    Fit fit(std::move(variables), std::move(draws),
            read_records(stats, is_ours_ ? find(prefix + sampler_group) : nullptr, layout),
            root_.value_or(Root()).stop_reason, std::move(surplus));
    if (stats == nullptr) return fit;
    return fit.with_statistics(read_other_statistics(*stats, {layout[0], fit.draws_per_chain()}));
  }

  std::optional<Root> root_;
  bool is_ours_;
  std::unordered_map<std::string, const Group*> groups_;
};

Groups groups_of_fit(const Descriptor& file, const std::string& name) {
  std::vector<std::string> wanted{posterior_group, stats_group, sampler_group,
                                  text(surplus_prefix, '*')};
  Groups groups = decode(file, wanted, name);
  if (std::ranges::count(groups, posterior_group, &Group::name) > 0) return groups;
  // Beside a posterior, they would be large and of no use.
  wanted.insert(wanted.end(), prediction_groups.begin(), prediction_groups.end());
  return decode(file, wanted, name);
}

void require_sound(const Descriptor& file, const std::string& name) {
  const std::string failure = "cannot read '" + name + "': ";
  std::string start(std::min(file.size(), std::ssize(netcdf_signature)), ' ');
  file.read_at(0, start, name);
  if (start != netcdf_signature) throw Error(failure + "it is not a netCDF-4 file");
  if (has_wrong_checksum(file, name)) throw Error(failure + "it is damaged: its checksum is wrong");
}

Fit read_fit_in(const Descriptor& file, const std::string& name) {
  require_sound(file, name);
  const Groups groups = groups_of_fit(file, name);
  try {
    return fit_of(groups);
  } catch (const Error& error) {
    throw Error("cannot read '" + name + "': " + error.what());
  }
}

}  // namespace

Fit fit_of(const Groups& groups) { return FitReader(groups).read(); }

}  // namespace netcdf

Fit parse_netcdf(std::string_view bytes, const std::string& name) {
  return netcdf::read_fit_in(Descriptor::of_bytes(bytes, name), name);
}

Values read_netcdf_log_likelihood(const std::string& path) {
  using namespace netcdf;
  const Descriptor file(path, O_RDONLY | O_NONBLOCK, path);
  require_sound(file, path);
  Values found;
  for (const Group& group : decode(file, {likelihood_group}, path)) {
    if (group.name != likelihood_group) continue;
    for (const Field& stored : group.fields) {
      const Field field = chain_and_draw_first(stored);
      if (!field.texts && field.dims.size() >= 2 && field.dims[0] == chain_dim &&
          field.dims[1] == draw_dim)
        found.set(attribute(field.attributes, name_attribute, field.name), field.values);
    }
  }
  return found;
}

Fit read_netcdf(const std::string& path) {
  return netcdf::read_fit_in(Descriptor(path, O_RDONLY | O_NONBLOCK, path), path);
}

}  // namespace tracery::detail::inline io
