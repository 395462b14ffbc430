#include "netcdf/group_maker.h"

#include <absl/strings/ascii.h>
#include <tracery/core/shaping.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "netcdf/layout.h"

namespace tracery::detail::inline io::netcdf {
namespace {

// netCDF allows 256 bytes. The rest is for a suffix, and for normal forms that are longer.
constexpr std::size_t longest_name = 80;

// Python refuses a whole file for one byte that is not UTF-8.
std::string valid_utf8(const std::string& text) {
  return boost::locale::conv::utf_to_utf<char>(text);
}

std::string allowed_name(const std::string& wanted) {
  std::string name = valid_utf8(wanted.substr(0, longest_name));
  std::ranges::replace(name, '/', '.');
  std::ranges::replace_if(name, [](char c) { return absl::ascii_iscntrl(c); }, '_');
  if (name.empty() || name[0] == ' ' || (name[0] != '_' && absl::ascii_ispunct(name[0]))) {
    name.insert(0, "_");
  }
  if (name.back() == ' ') name.back() = '_';
  return name;
}

// Also where only netCDF, by normalising the letters, may change the name.
Attributes naming(const std::string& original, const std::string& stored) {
  const bool is_ascii = std::ranges::all_of(stored, absl::ascii_isascii);
  return original == stored && is_ascii ? Attributes{} : Attributes{{name_attribute, original}};
}

}  // namespace

Field counting_coordinate(const std::string& name, std::int64_t length) {
  return {name, {name}, {length}, DType::i64, {}, arange(length)};
}

GroupMaker::GroupMaker(const std::vector<std::string>& sites) : taken_{chain_dim, draw_dim} {
  for (const std::string& site : sites) {
    if (allowed_name(site) == site && taken_.insert(site).second) sites_[site] = site;
  }
  for (const std::string& site : sites) {
    if (!sites_.contains(site)) sites_[site] = claim(site);
  }
}

std::string GroupMaker::claim(const std::string& wanted) {
  const std::string stem = allowed_name(wanted);
  std::string name = stem;
  for (int number = 2; !taken_.insert(name).second; ++number) {
    name = stem + "_" + std::to_string(number);
  }
  return name;
}

const Field& GroupMaker::coordinate(const Dim& dim, const std::string& fallback,
                                    std::int64_t length, std::int64_t repeat) {
  const auto [entry, is_new] = coordinates_.try_emplace(
      {dim.name, dim.name.empty() ? fallback : "", length, dim.labels, repeat});
  Field& field = entry->second;
  if (!is_new) return field;
  field = counting_coordinate(claim(dim.name.empty() ? fallback : dim.name), length);
  field.attributes = naming(dim.name, field.name);
  if (!dim.labels.empty()) {
    field.values = {};
    field.texts.emplace();
    for (const std::string& label : dim.labels) field.texts->push_back(valid_utf8(label));
  }
  return field;
}

Group GroupMaker::make(std::string name, const std::vector<Variable>& variables,
                       const Shape& layout) {
  Group group{std::move(name)};
  std::vector<Field> coordinates;
  std::vector<std::string> leading;
  if (!layout.empty()) {
    leading = {chain_dim, draw_dim};
    coordinates = {counting_coordinate(chain_dim, layout[0]),
                   counting_coordinate(draw_dim, layout[1])};
  }
  std::set<const Field*> seen;
  for (const Variable& variable : variables) {
    const std::string& stored = sites_.at(variable.name);
    Field field{stored, leading, layout + variable.shape, variable.dtype,
                naming(variable.name, stored)};
    if (variable.deterministic) field.attributes[deterministic_attribute] = "true";
    const Dim nameless;
    for (int axis = 0; axis < variable.shape.rank(); ++axis) {
      const Field* found = nullptr;
      // xarray allows a dimension only once in a variable.
      for (int repeat = 0; found == nullptr || std::ranges::count(field.dims, found->name) > 0;) {
        found =
            &coordinate(variable.dims.empty() ? nameless : variable.dims.at(axis),
                        stored + "_dim_" + std::to_string(axis), variable.shape[axis], repeat++);
      }
      field.dims.push_back(found->name);
      if (seen.insert(found).second) coordinates.push_back(*found);
    }
    group.fields.push_back(std::move(field));
  }
  group.fields.insert(group.fields.end(), coordinates.begin(), coordinates.end());
  return group;
}

}  // namespace tracery::detail::inline io::netcdf
