// Custom nodes for the tests, one of each form.
#pragma once

#include <tracery/pytree/pytree.h>

#include <concepts>
#include <string>
#include <tuple>
#include <vector>

namespace tracery::testing {

// Like Array: made from a number, never the reverse. It has no default constructor.
struct Boxed {
  Boxed(double number) : value(number) {}
  bool operator==(const Boxed&) const = default;
  double value;
};

// A family of types that share one node, with named children and a printable Aux.
struct Family {
  bool operator==(const Family&) const = default;
  std::string name;
  Boxed loc;
  std::vector<Boxed> rest;
};
struct Member : Family {};

// A recursive type without keys, whose Aux cannot be printed.
struct Branch {
  struct Label {
    bool operator==(const Label&) const = default;
    std::size_t hash() const { return number; }
    std::size_t number = 0;
  };
  bool operator==(const Branch&) const = default;
  Label label;
  int weight = 0;
  std::vector<Branch> branches;
};

// A chain of any length, which gives too many keys.
struct Faulty {
  int descendants = 0;
};

}  // namespace tracery::testing

// In its namespace, since g++ 12 loses that scope for a second constrained specialisation.
namespace tracery::tree {

template <std::derived_from<testing::Family> T>
struct Node<T> {
  static constexpr const char* name = "Family";
  using Children = std::tuple<testing::Boxed, std::vector<testing::Boxed>>;
  using Aux = std::string;
  static std::pair<Children, Aux> flatten(const T& x) { return {{x.loc, x.rest}, x.name}; }
  static T unflatten(const Aux& aux, Children children) {
    return T{testing::Family{aux, std::get<0>(children), std::move(std::get<1>(children))}};
  }
  static std::vector<Key> keys(const Aux& /*aux*/) {
    return {Key::attribute("loc"), Key::attribute("rest")};
  }
};

}  // namespace tracery::tree

template <>
struct tracery::tree::Node<tracery::testing::Branch> {
  static constexpr const char* name = "Branch";
  using Children = std::tuple<int, std::vector<testing::Branch>>;
  using Aux = testing::Branch::Label;
  static std::pair<Children, Aux> flatten(const testing::Branch& x) {
    return {{x.weight, x.branches}, x.label};
  }
  static testing::Branch unflatten(const Aux& aux, Children children) {
    return {aux, std::get<0>(children), std::move(std::get<1>(children))};
  }
};

template <>
struct tracery::tree::Node<tracery::testing::Faulty> {
  static constexpr const char* name = "Faulty";
  using Children = std::vector<testing::Faulty>;
  using Aux = None;
  static std::pair<Children, Aux> flatten(const testing::Faulty& x) {
    return {Children(x.descendants > 0 ? 1 : 0, {x.descendants - 1}), none};
  }
  static testing::Faulty unflatten(const Aux& /*aux*/, const Children& children) {
    return {children.empty() ? 0 : children[0].descendants + 1};
  }
  static std::vector<Key> keys(const Aux& /*aux*/) { return {Key::index(0), Key::index(1)}; }
};
