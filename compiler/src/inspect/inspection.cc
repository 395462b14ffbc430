// Stages a function for inspection, and counts and prints what its listing holds.
#include <algorithm>
#include <iomanip>
#include <map>
#include <tuple>

#include "core/effects.h"
#include "core/origin.h"
#include "inspect/inspected_program.h"
#include "inspect/sources.h"
#include "support/text.h"

namespace tracery {
namespace {

using detail::ListingLine;
using detail::text;

std::string flops_text(double flops) {
  return flops < 1e9 ? text(static_cast<std::int64_t>(flops)) : text(std::setprecision(3), flops);
}

template <class Count, class Flops>
std::string table_row(const Count& equations, const Flops& flops, const std::string& label) {
  return text(std::setw(9), equations, std::setw(11), flops, "  ", label, '\n');
}

std::string table_of(const std::string& title, const std::vector<EquationGroup>& groups,
                     std::size_t rows) {
  std::string table = table_row("equations", "flops", title);
  // A row that stands for one other saves nothing.
  const std::size_t shown = rows == 0 || groups.size() - 1 <= rows ? groups.size() : rows;
  EquationGroup rest{text("... ", groups.size() - shown, " more")};
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto& [label, equations, flops] = groups[i];
    if (i < shown) {
      table += table_row(equations, flops_text(flops), label.empty() ? "(outside sites)" : label);
    } else {
      rest.equations += equations;
      rest.flops += flops;
    }
  }
  if (rest.equations > 0) table += table_row(rest.equations, flops_text(rest.flops), rest.label);
  return table;
}

}  // namespace

Inspection::Inspection(std::shared_ptr<detail::InspectedProgram> program)
    : program_(std::move(program)) {}

std::size_t Inspection::num_equations() const {
  return std::ranges::count_if(program_->lines(), &ListingLine::is_equation);
}

double Inspection::flops() const {
  double total = 0;
  for (const ListingLine& line : program_->lines()) total += line.flops;
  return total;
}

std::vector<EquationGroup> Inspection::histogram(GroupBy grouping) const {
  const bool by_line = grouping == GroupBy::line || grouping == GroupBy::primitive_and_line;
  const detail::Listing* sources = by_line ? &program_->with_sources() : nullptr;
  const auto positions = by_line ? short_positions(sources->frames) : std::vector<std::string>();
  const auto label_of = [&](const ListingLine& line) {
    if (grouping == GroupBy::site) return line.site;
    if (grouping == GroupBy::primitive_and_type) return line.op + " :: " + line.result_type;
    if (!by_line) return line.op;
    const std::string where =
        line.stack < 0 ? "unknown" : positions[sources->stacks[line.stack][0]];
    return grouping == GroupBy::line ? where : line.op + " @ " + where;
  };

  std::map<std::string, EquationGroup> by_label;
  for (const ListingLine& line : program_->lines()) {
    if (!line.is_equation) continue;
    const std::string label = label_of(line);
    EquationGroup& group = by_label.try_emplace(label, EquationGroup{label}).first->second;
    ++group.equations;
    group.flops += line.flops;
  }
  std::vector<EquationGroup> groups;
  groups.reserve(by_label.size());
  for (auto& entry : by_label) groups.push_back(std::move(entry.second));
  std::ranges::sort(groups, [](const EquationGroup& a, const EquationGroup& b) {
    return std::tie(b.equations, a.label) < std::tie(a.equations, b.label);
  });
  return groups;
}

std::string Inspection::program() const {
  constexpr std::size_t comment_column = 48;
  const detail::Listing& listing = program_->with_sources();
  const std::vector<std::string> positions = short_positions(listing.frames);
  std::string all;
  for (const ListingLine& line : listing.lines) {
    std::string comment;
    if (line.is_equation && line.stack >= 0) {
      for (const int frame : listing.stacks[line.stack]) {
        comment += (comment.empty() ? " " : " < ") + positions[frame];
      }
    }
    if (line.is_equation && !line.site.empty()) comment += " site " + detail::quote(line.site);
    std::string code = std::string(2 * static_cast<std::size_t>(line.depth), ' ') + line.text;
    if (!comment.empty()) {
      code.resize(std::max(code.size() + 2, comment_column), ' ');
      code += '#' + comment;
    }
    all += code + '\n';
  }
  return all;
}

std::string Inspection::statistics(std::size_t rows) const {
  const std::size_t count = num_equations();
  std::string all = text(count, count == 1 ? " equation" : " equations", ", about ",
                         flops_text(flops()), " flops\n");
  if (count == 0) return all;
  for (const auto& [grouping, title] : {std::pair{GroupBy::primitive, "primitive"},
                                        {GroupBy::primitive_and_type, "primitive and result type"},
                                        {GroupBy::primitive_and_line, "primitive and source line"},
                                        {GroupBy::line, "source line"},
                                        {GroupBy::site, "site"}}) {
    const std::vector<EquationGroup> groups = histogram(grouping);
    const bool has_no_sites = groups.size() == 1 && groups[0].label.empty();
    if (!has_no_sites) all += '\n' + table_of(title, groups, rows);
  }
  return all;
}

std::ostream& operator<<(std::ostream& out, const Inspection& inspection) {
  return out << inspection.program();
}

namespace detail::inline compiler {

const Listing& listing_of(const Inspection& inspection) {
  return inspection.program_->with_sources();
}

Inspection inspect_flat(const FlatFunction& f, const Flat& arguments) {
  Closure closure;
  record_stacks([&] { closure = StagedCall(f, arguments.leaves).closure(); });
  std::vector<std::string> names;
  for (const auto& path : arguments.def.paths()) names.push_back("arguments" + to_string(path));
  return inspect_closure(closure, names);
}

}  // namespace detail::inline compiler
}  // namespace tracery
