#include "core/attributes.h"

#include <absl/hash/hash.h>

#include <bit>

#include "core/origin.h"

namespace tracery::detail::inline core {

std::span<const std::int64_t> Attributes::words_of(const AttributeField& field) const {
  if (field.type == AttributeType::program) return {};
  std::span<const std::int64_t> rest = words_;
  for (const AttributeField* before = fields_.data(); before != &field; ++before) {
    if (before->type != AttributeType::program) rest = rest.subspan(1);
  }
  return field.is_list() ? rest : rest.first(1);
}

Attributes Attributes::with_leading_axis(std::int64_t size) const {
  Attributes moved = *this;
  moved.words_.clear();
  for (const AttributeField& field : fields_) {
    using enum AttributeType;
    if (field.type == shape) moved.pack(size);
    if (field.type == permutation) moved.pack(0);
    const bool counts_axes = field.type == axis || field.type == axes || field.type == permutation;
    for (const std::int64_t word : words_of(field)) moved.pack(word + (counts_axes ? 1 : 0));
  }
  return moved;
}

std::size_t Attributes::hash() const { return absl::HashOf(words_); }

bool Attributes::operator==(const Attributes& other) const {
  return fields_.data() == other.fields_.data() && words_ == other.words_ &&
         programs_ == other.programs_;
}

void Attributes::require_fields(const AttributeField* fields) const {
  if (fields != fields_.data()) fail("the op has no attribute '", fields->name, "'");
}

void Attributes::pack(double real) { words_.push_back(std::bit_cast<std::int64_t>(real)); }
void Attributes::pack(const Shape& list) { words_.insert(words_.end(), list.begin(), list.end()); }
void Attributes::pack(const std::shared_ptr<const Program>& program) {
  programs_.push_back(program);
}

void Attributes::unpack(Place& place, double& real) const {
  real = std::bit_cast<double>(words_[place.word++]);
}
void Attributes::unpack(Place& place, Shape& list) const {
  list = Shape(std::span(words_).subspan(place.word));
}
void Attributes::unpack(Place& place, std::shared_ptr<const Program>& program) const {
  program = programs_[place.program++];
}

}  // namespace tracery::detail::inline core
