// The constants of an op. The build generates a struct of named fields for each kind, from
// ops.yaml:
//
//   apply_op(Op::slice, {x}, attr::Window{.axis = 0, .start = 1, .step = 1, .count = 3});
//   const int axis = equation.attributes.as<attr::Window>().axis;
#pragma once

#include <tracery/core/shape.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace tracery::detail::inline core {

struct Program;

// Whose zeros annihilate NaN and infinity in the other factor.
enum class MatmulGuard : std::int64_t { none, left, right, both };

enum class AttributeType : std::uint8_t {
  integer,
  real,
  flag,
  dtype,
  guard,
  axis,
  axes,
  permutation,
  shape,
  program
};

struct AttributeField {
  std::string_view name;
  AttributeType type;

  constexpr bool is_list() const {
    return type == AttributeType::axes || type == AttributeType::permutation ||
           type == AttributeType::shape;
  }
};

// Holds any one of those structs, packed, or none.
class Attributes {
 public:
  using Programs = std::vector<std::shared_ptr<const Program>>;

  Attributes() = default;
  template <class Struct>
    requires requires { Struct::fields; }
  Attributes(const Struct& named) : fields_(Struct::fields) {
    Struct::visit(named, [&](const auto&... values) { (pack(values), ...); });
  }

  // Fails if it holds another struct.
  template <class Struct>
  Struct as() const {
    require_fields(Struct::fields);
    Struct named;
    Place place;
    Struct::visit(named, [&](auto&... values) { (unpack(place, values), ...); });
    return named;
  }

  // The rest is for code that works on any op, such as files and listings. A field that is no
  // program is a word, or for a list several; a real is its bits.
  Attributes(std::span<const AttributeField> fields, std::vector<std::int64_t> words,
             Programs programs)
      : fields_(fields), words_(std::move(words)), programs_(std::move(programs)) {}
  std::span<const AttributeField> fields() const { return fields_; }
  std::span<const std::int64_t> words_of(const AttributeField& field) const;
  const Programs& programs() const { return programs_; }
  void set_programs(Programs programs) { programs_ = std::move(programs); }

  // Keeps alive what an address among the fields points to.
  void set_owner(std::shared_ptr<void> owner) { owner_ = std::move(owner); }

  // For the same op on operands that have one more axis, in front.
  Attributes with_leading_axis(std::int64_t size) const;

  std::size_t hash() const;
  bool operator==(const Attributes& other) const;

 private:
  struct Place {
    std::size_t word = 0;
    std::size_t program = 0;
  };

  void require_fields(const AttributeField* fields) const;

  void pack(auto whole) { words_.push_back(static_cast<std::int64_t>(whole)); }
  void pack(double real);
  void pack(const Shape& list);
  void pack(const std::shared_ptr<const Program>& program);

  template <class Whole>
  void unpack(Place& place, Whole& whole) const {
    whole = static_cast<Whole>(words_[place.word++]);
  }
  void unpack(Place& place, double& real) const;
  void unpack(Place& place, Shape& list) const;
  void unpack(Place& place, std::shared_ptr<const Program>& program) const;

  std::span<const AttributeField> fields_;
  std::vector<std::int64_t> words_;
  Programs programs_;
  std::shared_ptr<void> owner_;
};

}  // namespace tracery::detail::inline core
