#include "cmdstan/columns.h"

#include <map>

#include "flags.h"

namespace tracery::cli::cmdstan {
namespace {

// Stan goes through an array of tuples by columns, and through each tuple by its members. So the
// site "t.1.2:3" comes at {2, 1, 3}.
std::vector<int> place_in_variable(const std::string& site) {
  std::vector<int> place;
  std::size_t first_index = 0;
  for (std::size_t at = site.find_first_of(".:"); at != site.npos;) {
    const std::size_t next = site.find_first_of(".:", at + 1);
    const int number = number_of<int>(site, site.substr(at + 1, next - at - 1));
    place.insert(site[at] == '.' ? place.begin() + first_index : place.end(), number);
    if (site[at] == ':') first_index = place.size();
    at = next;
  }
  return place;
}

}  // namespace

std::string variable_of_site(const std::string& site) {
  return site.substr(0, site.find_first_of(".:"));
}

std::vector<detail::NamedColumn> stan_columns(const StanModel& model,
                                              const std::vector<Variable>& sites,
                                              std::optional<StanVariable::Block> block) {
  struct Stored {
    const Variable* site;
    std::size_t first;
  };
  std::map<std::string, std::map<std::vector<int>, Stored>> by_variable;
  std::size_t first = 0;
  for (const Variable& site : sites) {
    by_variable[variable_of_site(site.name)][place_in_variable(site.name)] = {&site, first};
    first += site.shape.elements();
  }

  std::vector<detail::NamedColumn> columns;
  for (const StanVariable& variable : model.variables()) {
    if (block && variable.block != *block) continue;
    for (const auto& [place, stored] : by_variable[variable.name]) {
      const Variable& site = *stored.site;
      for (std::int64_t column = 0; column < site.shape.elements(); ++column) {
        const auto [name, element] = detail::column_of(site.name, site.shape, column);
        columns.push_back({name, stored.first + element, site.dtype != DType::f64});
      }
    }
  }
  return columns;
}

std::vector<detail::NamedColumn> real_columns(const std::vector<std::string>& names) {
  std::vector<detail::NamedColumn> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.push_back({name, columns.size()});
  return columns;
}

}  // namespace tracery::cli::cmdstan
