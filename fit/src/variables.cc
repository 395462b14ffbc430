#include "fit/draws.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <tracery/support/error.h>

#include <algorithm>
#include <set>

namespace tracery::detail::inline fit {
namespace {

std::string letters_of(std::string name) {
  std::erase_if(name, [](char c) { return absl::ascii_ispunct(c) || absl::ascii_isspace(c); });
  absl::AsciiStrToLower(&name);
  return name;
}

const std::vector<std::string>* labels_of(const std::string& plate, const Coords& coords) {
  if (const auto exact = coords.find(plate); exact != coords.end()) return &exact->second;
  const auto is_alike = [&](const auto& entry) { return is_named_after(plate, entry.first); };
  if (std::ranges::count_if(coords, is_alike) != 1) return nullptr;
  return &std::ranges::find_if(coords, is_alike)->second;
}

}  // namespace

bool is_named_after(const std::string& plate, const std::string& column) {
  const std::string own = plate.substr(plate.rfind('/') + 1);  // without a Scope
  return !plate.empty() && (plate == column || letters_of(own) == letters_of(column));
}

void attach_labels(std::vector<Variable>& variables, const Coords& coords) {
  for (Variable& variable : variables) {
    for (int axis = 0; axis < std::ssize(variable.dims); ++axis) {
      Dim& dim = variable.dims[axis];
      const auto* labels = dim.name.empty() ? nullptr : labels_of(dim.name, coords);
      if (labels != nullptr && std::ssize(*labels) == variable.shape[axis]) dim.labels = *labels;
    }
  }
}

Selection::Selection(const std::vector<Variable>& all, const std::vector<std::string>& sites,
                     const Coords& coords) {
  std::set<std::string> unseen(sites.begin(), sites.end());
  std::size_t end = 0;
  for (const Variable& variable : all) {
    const std::size_t begin = end;
    end += variable.shape.elements();
    if (!sites.empty() && unseen.erase(variable.name) == 0) continue;
    variables_.push_back(variable);
    values_per_draw_ += end - begin;
    if (ranges_.empty() || ranges_.back().end != begin) ranges_.push_back({begin, begin});
    ranges_.back().end = end;
  }
  if (!unseen.empty()) {
    const auto name = [](std::string* out, const Variable& variable) { *out += variable.name; };
    throw Error("cannot keep '" + *unseen.begin() + "': the latent and deterministic sites are " +
                (all.empty() ? "none" : absl::StrJoin(all, ", ", name)));
  }
  attach_labels(variables_, coords);
}

void Selection::pick(std::span<const double> all, std::span<double> kept) const {
  double* next = kept.data();
  for (const auto& [begin, end] : ranges_) {
    if (next != all.data() + begin) std::copy(all.data() + begin, all.data() + end, next);
    next += end - begin;
  }
}

std::size_t values_per_draw(const std::vector<Variable>& variables) {
  std::size_t count = 0;
  for (const Variable& variable : variables) count += variable.shape.elements();
  return count;
}

}  // namespace tracery::detail::inline fit
