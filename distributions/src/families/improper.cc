#include <tracery/core/ops.h>
#include <tracery/distributions/improper.h>

#include "circle.h"
#include "core/origin.h"
#include "recipe.h"

namespace tracery {
namespace {

// Its parameters are the bounds that the support has.
class FlatFamily final : public Family, public detail::HasRecipe {
 public:
  FlatFamily(const Constraint& support, const Shape& event)
      : Family("Flat", declare(support)),
        layout_(tree::Node<Constraint>::flatten(support).second),
        has_lower_(support.lower().has_value()),
        has_upper_(support.upper().has_value()),
        event_(event) {}

  Constraint support(Parameters p) const override {
    return {layout_.kind,
            has_lower_ ? p.front() : Array(),
            has_upper_ ? p.back() : Array(),
            layout_.independent_axes,
            layout_.zero_sum_axes,
            layout_.groups};
  }
  Array log_prob(Parameters, const Array&) const override { return 0.0; }
  Array sample(Parameters, const Array&, const Shape&) const override {
    detail::fail("Flat is improper, so it cannot be drawn from; give the site a value");
  }
  Shape event_shape(Parameters) const override { return event_; }
  std::vector<Requirement> requirements(Parameters p) const override {
    if (p.size() < 2) return {};
    return {{all(p[0] < p[1], Axes::last(event_.rank())), "lower must be less than upper"}};
  }
  detail::Recipe recipe() const override {
    return {"Flat",
            {},
            {event_.begin(), event_.end()},
            {layout_.serialize(), has_lower_ ? "lower" : "", has_upper_ ? "upper" : ""}};
  }
  bool equals(const Family& other) const override {
    const auto* twin = dynamic_cast<const FlatFamily*>(&other);
    return twin != nullptr && layout_ == twin->layout_ && event_ == twin->event_;
  }

 private:
  static std::vector<Parameter> declare(const Constraint& support) {
    const Constraint bound =
        constraints::independent(constraints::extended_real, support.event_rank());
    std::vector<Parameter> bounds;
    if (support.lower().has_value()) bounds.push_back({"lower", bound});
    if (support.upper().has_value()) bounds.push_back({"upper", bound});
    return bounds;
  }

  detail::ConstraintLayout layout_;
  bool has_lower_;
  bool has_upper_;
  Shape event_;
};

Distribution flat_on(const Constraint& support, const Shape& shape, Location where) {
  detail::note_location(where);
  const int event_rank = support.event_rank();
  if (shape.rank() < event_rank) {
    detail::fail("Flat: a value that is ", to_string(support), " needs a shape of ", event_rank,
                 " axes or more, not ", shape);
  }
  std::vector<Array> bounds;
  for (const Array& bound : {support.lower(), support.upper()}) {
    if (bound.has_value()) bounds.push_back(reshape(bound, bound.shape().padded(event_rank)));
  }
  const Distribution flat(std::make_shared<FlatFamily>(support, shape.last(event_rank)), bounds);
  return flat.expand(broadcast_shapes(flat.batch_shape(), shape.drop_last(event_rank)));
}

struct UnitFamily final : Family {
  UnitFamily() : Family("Unit", {{"log_factor", constraints::extended_real}}) {}
  Constraint support(Parameters) const override { return constraints::real_vector; }
  Array log_prob(Parameters p, const Array&) const override { return p[0]; }
  Array sample(Parameters, const Array&, const Shape&) const override { return zeros({0}); }
  Shape event_shape(Parameters) const override { return {0}; }
};

}  // namespace

detail::SharedFamily detail::distributions::make_flat(const Recipe& recipe) {
  if (recipe.words.size() != 3) throw Error("the saved family 'Flat' is damaged");
  const auto [kind, independent_axes, zero_sum_axes, groups] =
      ConstraintLayout::deserialize(recipe.words[0]);
  const auto bound = [&](std::size_t word) {
    return recipe.words[word].empty() ? Array() : Array(0.0);
  };
  return std::make_shared<FlatFamily>(
      Constraint(kind, bound(1), bound(2), independent_axes, zero_sum_axes, groups),
      recipe.shape());
}

Flat::Flat(const Constraint& support, const Shape& shape, Location where)
    : Distribution(flat_on(detail::closed_if_full_turn(support), shape, where)) {}

Unit::Unit(const Operand& log_factor) : Distribution(family_of<UnitFamily>(), {log_factor}) {}

}  // namespace tracery
