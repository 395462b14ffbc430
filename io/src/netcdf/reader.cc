#include "io/src/netcdf/reader.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <unordered_map>

#include "core/src/origin.h"
#include "io/src/netcdf/descriptor.h"
#include "io/src/netcdf/layout.h"
#include "io/src/netcdf/records.h"

namespace tracery::detail {
namespace netcdf {
namespace {

constexpr std::int64_t most_chains = 1 << 16;

// One of them takes the posterior's place in our files of predictions.
constexpr std::array<std::string_view, 2> prediction_groups{"predictions", "prior_predictive"};

bool is_part_of_fit(std::string_view group) {
  return std::ranges::count(prediction_groups, group) > 0 || group == posterior_group ||
         group == stats_group || group == sampler_group || group.starts_with(surplus_prefix);
}

std::string attribute(const Attributes& attributes, const char* name, const std::string& fallback) {
  const auto found = attributes.find(name);
  return found == attributes.end() ? fallback : found->second;
}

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

StopReason stop_reason_of(const Group& root) {
  const std::string name = attribute(root.attributes, stop_attribute, "completed");
  for (const StopReason reason : {StopReason::completed, StopReason::target_ess,
                                  StopReason::deadline, StopReason::interrupted}) {
    if (name == name_of(reason)) return reason;
  }
  throw Error("'" + name + "' is no reason for a run to stop");
}

class FitReader {
 public:
  explicit FitReader(const Groups& groups)
      : is_ours_(groups[0].attributes.contains(version_attribute)) {
    const std::string version = attribute(groups[0].attributes, version_attribute, format_version);
    if (version != format_version) {
      throw Error(text("it has format version ", version, ", and this Tracery reads version ",
                       format_version));
    }
    if (is_ours_) stop_reason_ = stop_reason_of(groups[0]);
    for (const Group& group : groups) groups_[group.name] = &group;
  }

  Fit read() const {
    std::vector<Fit> surplus;
    while (is_ours_ && find(prefix_of_surplus(surplus.size()) + posterior_group) != nullptr) {
      surplus.push_back(read(prefix_of_surplus(surplus.size()), {}));
    }
    return read("", std::move(surplus));
  }

 private:
  const Group* find(const std::string& name) const {
    const auto found = groups_.find(name);
    return found == groups_.end() ? nullptr : found->second;
  }

  Fit read(const std::string& prefix, std::vector<Fit> surplus) const {
    const Group* posterior = find(prefix + posterior_group);
    for (const std::string_view name : prediction_groups) {
      if (posterior == nullptr && is_ours_) posterior = find(std::string(name));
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
    return {std::move(variables), std::move(draws),
            read_records(find(prefix + stats_group),
                         is_ours_ ? find(prefix + sampler_group) : nullptr, layout),
            stop_reason_, std::move(surplus)};
  }

  bool is_ours_;
  StopReason stop_reason_ = StopReason::completed;
  std::unordered_map<std::string, const Group*> groups_;
};

}  // namespace
}  // namespace netcdf

Fit parse_netcdf(std::string_view bytes, const std::string& name) {
  const std::string failure = "cannot read '" + name + "'";
  if (!bytes.starts_with(netcdf_signature)) throw Error(failure + ": it is not a netCDF-4 file");
  const netcdf::Groups groups = netcdf::decode(bytes, netcdf::is_part_of_fit, failure);
  try {
    return netcdf::FitReader(groups).read();
  } catch (const Error& error) {
    throw Error(failure + ": " + error.what());
  }
}

// Mapped, since the groups that are passed over may be most of the file.
Fit read_netcdf(const std::string& path) {
  const netcdf::Descriptor file(path, O_RDONLY | O_NONBLOCK, path);
  struct stat status{};
  if (fstat(file.number(), &status) != 0) fail_on_file("read", path);
  const std::size_t size = status.st_size;
  if (!S_ISREG(status.st_mode) || size == 0) return parse_netcdf({}, path);
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start == MAP_FAILED) fail_on_file("read", path);
  const auto unmap = [size](void* address) { munmap(address, size); };
  const std::unique_ptr<void, decltype(unmap)> mapping(start, unmap);
  return parse_netcdf({static_cast<const char*>(start), size}, path);
}

}  // namespace tracery::detail
