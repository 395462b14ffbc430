#include "cmdstan/arguments.h"

#include <algorithm>

#include "cmdstan/parts.h"
#include "support/text.h"

namespace tracery::cli::cmdstan {
namespace {

using Kind = Argument::Kind;

Argument* child_named(Argument& parent, const std::string& name) {
  const auto child = std::ranges::find(parent.children, name, &Argument::name);
  return child == parent.children.end() ? nullptr : &*child;
}

std::string checked_value(const Argument& argument, const std::string& value) {
  const std::string& name = argument.name;
  if (argument.kind == Kind::flag) {
    if (value == "1" || value == "true") return "true";
    if (value == "0" || value == "false") return "false";
    throw Error(name + " needs true, false, 1 or 0, not '" + value + "'");
  }
  if (argument.kind == Kind::text) return value;
  const auto number = number_of<double>(name, value);
  if (argument.kind == Kind::real) {
    if (number == number_of<double>(name, argument.value)) return argument.value;
    if (number > argument.least && number < argument.most) return value;
    throw Error(detail::text(name, " must be above ", argument.least, " and below ", argument.most,
                             ", but is ", value));
  }
  // R writes 100000 as 1e+05.
  if (number >= argument.least && number <= argument.most && number == std::trunc(number))
    return std::to_string(static_cast<std::int64_t>(number));
  throw Error(detail::text(name, " must be a whole number from ", detail::fixed(argument.least, 0),
                           " to ", detail::fixed(argument.most, 0), ", but is ", value));
}

// Returns the group that it opens, if any.
Argument* take_value(Argument& argument, const std::string& value) {
  Argument* opened = nullptr;
  std::string taken = value;
  if (argument.kind != Kind::choice) {
    taken = checked_value(argument, value);
  } else if (opened = child_named(argument, value); opened == nullptr) {
    throw Error("'" + value + "' is not a valid value for " + argument.name);
  }
  if (opened != nullptr && !opened->refusal.empty()) argument.refusal = opened->refusal;
  if (!argument.refusal.empty() && !(argument.allows_default && taken == argument.value))
    argument.is_refused = true;
  if (argument.is_given && taken != argument.value)
    throw Error(argument.name + " is given twice, as " + argument.value + " and as " + value);
  argument.value = taken;
  argument.is_given = true;
  return opened;
}

// Whether the word belongs to the last of the open groups. It may open another.
bool take_argument(std::vector<Argument*>& open, const std::string& word) {
  const std::size_t sign = word.find('=');
  Argument* opened = nullptr;
  if (Argument* named = child_named(*open.back(), word.substr(0, sign))) {
    if ((named->kind == Kind::group) != (sign == word.npos))
      throw Error(named->name +
                  (sign == word.npos ? " needs a value, after =" : " takes no value"));
    if (sign == word.npos && !named->refusal.empty()) named->is_refused = true;
    opened = sign == word.npos ? named : take_value(*named, word.substr(sign + 1));
  } else {
    // The name of a choice may be left out, as in `sample` for `method=sample`.
    const auto choice = std::ranges::find_if(open.back()->children, [&](Argument& child) {
      return child.kind == Kind::choice && child_named(child, word) != nullptr;
    });
    if (choice == open.back()->children.end()) return false;
    opened = take_value(*choice, word);
  }
  if (opened != nullptr) open.push_back(opened);
  return true;
}

// Passes over the groups that were not chosen.
template <class Node>
Node* find_argument(Node& parent, const std::string& path, const std::string& ending) {
  for (Node& child : parent.children) {
    if (parent.kind == Kind::choice && child.name != parent.value) continue;
    const std::string own = path + '.' + child.name;
    if (own.ends_with(ending)) return &child;
    if (Node* found = find_argument(child, own, ending)) return found;
  }
  return nullptr;
}

template <class Node>
Node& argument_at(Node& root, std::string_view key) {
  Node* found = find_argument(root, "", '.' + std::string(key));
  if (found == nullptr) throw Error(detail::text("this method has no argument ", key));
  return *found;
}

void refuse_within(const Argument& parent) {
  for (const Argument& child : parent.children) {
    if (child.is_refused)
      refuse(child.name + (child.kind == Kind::group ? "" : '=' + child.value), child.refusal);
    refuse_within(child);
  }
}

void list_arguments(const Argument& parent, const std::string& indent, bool as_help,
                    std::string& lines) {
  for (const Argument& child : parent.children) {
    const bool is_left_out = parent.kind == Kind::choice
                                 ? child.name != parent.value || parent.name == "metric"
                                 : child.kind == Kind::group && !child.refusal.empty();
    if (is_left_out && !as_help) continue;
    lines += indent + child.name;
    if (child.kind != Kind::group)
      lines += " = " + printable(child.value) + (child.is_given || as_help ? "" : " (Default)");
    if (as_help && !child.refusal.empty())
      lines +=
          (child.allows_default ? "  (others are refused: " : "  (refused: ") + child.refusal + ')';
    lines += '\n';
    list_arguments(child, indent + "  ", as_help, lines);
  }
}

}  // namespace

Arguments::Arguments(const std::vector<std::string>& words) {
  std::vector<Argument*> open{&root_};
  for (const std::string& word : words) {
    while (!take_argument(open, word)) {
      open.pop_back();
      if (open.empty())
        throw Error("'" + word + "' is unknown, or out of its place; run with help");
    }
  }
  if (!has("method")) throw Error("name a method, such as sample; run with help for the others");
}

void Arguments::require_support() const { refuse_within(root_); }

const Argument& Arguments::find(std::string_view key) const { return argument_at(root_, key); }

std::int64_t Arguments::whole(std::string_view key) const {
  return number_of<std::int64_t>(std::string(key), text(key));
}

double Arguments::real(std::string_view key) const {
  return number_of<double>(std::string(key), text(key));
}

void Arguments::set(std::string_view key, std::string value) {
  argument_at(root_, key).value = std::move(value);
}

std::string Arguments::lines(const std::string& prefix) const {
  std::string lines;
  list_arguments(root_, prefix, false, lines);
  return lines;
}

std::string help_on_arguments() {
  std::string lines = "This model runs with Tracery, and takes CmdStan's arguments:\ninfo\n";
  list_arguments(argument_tree(), "", true, lines);
  return lines;
}

}  // namespace tracery::cli::cmdstan
