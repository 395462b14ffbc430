#include "svi/inputs.h"

#include <absl/container/flat_hash_set.h>
#include <tracery/distributions/bijections.h>

#include <cstring>

#include "approximation.h"
#include "model/initial_values.h"

namespace tracery::detail::inline infer {

void forget_subsample(Site& site) {
  if (site.kind != SiteKind::plate || site.value.has_value()) return;
  site.plates.back().subsample_size = site.plates.back().size;
}

void SviInputs::supply(Site& site) {
  if (site.kind == SiteKind::param && !site.transit.supplied) {
    const Transform onto = biject_to(site.constraint);
    site.value = onto(param(site.name, unconstrained_param(site), site.constraint));
    site.transit.supplied = true;
  }
  if (data_ == Data::whole) forget_subsample(site);
  if (site.kind != SiteKind::plate || site.value.has_value()) return;
  const PlateFrame& plate = site.plates.back();
  if (plate.subsample_size == plate.size && !plates_.contains(site.name)) return;
  if (!plates_.contains(site.name)) {
    plates_.set(site.name, {stage_.add_input({DType::i64, {plate.subsample_size}}), plate.size});
  }
  const auto& [members, size] = plates_[site.name];
  if (size != plate.size || members.size() != plate.subsample_size) {
    fail("the plate has ", plate.subsample_size, " of ", plate.size, " members here, but ",
         members.size(), " of ", size, " elsewhere in the model or its guide");
  }
  site.value = members;
}

Array SviInputs::param(const std::string& name, const Array& start, const Constraint& constraint) {
  if (!params_.contains(name))
    params_.set(name, {stage_.add_input(type_of(start)), start, constraint});
  const SviParam& known = params_[name];
  if (known.start.shape() != start.shape() || known.constraint.kind() != constraint.kind()) {
    fail("the model or its guide has another param '", name, "', of another shape or constraint");
  }
  return known.input;
}

Array SviInputs::key(const std::string& name) {
  if (!keys_.contains(name)) keys_.set(name, stage_.add_input({DType::u32, {2}}));
  return keys_[name];
}

Array SviInputs::seed() {
  if (!seed_.has_value()) seed_ = stage_.add_input({DType::i64, {}});
  return seed_;
}

Leaves SviInputs::all() const {
  Leaves inputs;
  for (const auto& [name, param] : params_) inputs.push_back(param.input);
  for (const auto& [name, key] : keys_) inputs.push_back(key);
  for (const auto& [name, plate] : plates_) inputs.push_back(plate.input);
  if (seed_.has_value()) inputs.push_back(seed_);
  return inputs;
}

SviCall::SviCall(const Executable& program, const SviInputs& inputs, std::span<const double> params)
    : call_(program), keys_(2 * inputs.keys_.size()) {
  for (const auto& [name, param] : inputs.params_) {
    arguments_.emplace_back(type_of(param.input), params.data());
    params = params.subspan(param.input.size());
  }
  for (std::size_t at = 0; at < keys_.size(); at += 2) {
    arguments_.emplace_back(Type{DType::u32, {2}}, &keys_[at]);
  }
  plates_.reserve(inputs.plates_.size());
  for (const auto& [name, plate] : inputs.plates_) {
    plates_.push_back({plate.size, std::vector<std::int64_t>(plate.input.size())});
    arguments_.emplace_back(type_of(plate.input), plates_.back().members.data());
  }
  if (inputs.seed_.has_value()) arguments_.emplace_back(type_of(inputs.seed_), seed_.data());
  for (std::size_t i = 0; i < arguments_.size(); ++i) call_.set_argument(i, arguments_[i].second);
}

// Floyd's algorithm, whose time and memory do not depend on the plate's size.
void SviCall::Subsample::draw(mcmc::RandomStream& random) {
  absl::flat_hash_set<std::int64_t> taken(members.size());
  std::int64_t last = size - std::ssize(members);
  for (std::int64_t& member : members) {
    member = random_index(random, last + 1);
    if (!taken.insert(member).second) taken.insert(member = last);
    ++last;
  }
}

void SviCall::run(mcmc::RandomStream& random) {
  for (Word& word : keys_) word = static_cast<Word>(random.bits() >> 32);
  for (Subsample& plate : plates_) plate.draw(random);
  call_.run();
}

Leaves SviCall::arguments() const {
  Leaves arrays;
  for (const auto& [type, elements] : arguments_) {
    const NewArray copy(type);
    if (copy.array.size() > 0) std::memcpy(copy.words, elements, copy.array.size() * sizeof(Word));
    arrays.push_back(copy.array);
  }
  return arrays;
}

}  // namespace tracery::detail::inline infer
