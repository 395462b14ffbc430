#include <tracery/core/ops.h>
#include <tracery/distributions/continuous.h>
#include <tracery/distributions/multivariate.h>
#include <tracery/handlers/reparam.h>

#include <algorithm>

#include "core/origin.h"
#include "distributions/structure.h"

namespace tracery {
namespace {

// Samples `members` with the batch and event shapes that `original` splits its shape into.
Distribution with_events_of(const Distribution& original, const Distribution& members) {
  return members.to_event(members.batch_shape().rank() - original.batch_shape().rank());
}

std::size_t position_of(const Distribution& distribution, const char* name) {
  const std::vector<Parameter>& declared = distribution.family()->parameters();
  const auto found = std::ranges::find(declared, name, &Parameter::name);
  if (found == declared.end() || distribution.support().kind() != Constraint::Kind::real) {
    detail::fail("LocScaleReparam: ", distribution.name(),
                 " is not a family on the whole real line with a loc and a scale, nor a LogNormal, "
                 "MultivariateNormal or MultivariateStudentT");
  }
  return found - declared.begin();
}

// The lower factor of a multivariate family's scale, from the last of its parameters.
Array scale_factor(const Distribution& distribution) {
  const std::string& form = distribution.family()->parameters().back().name;
  const Array& matrix = distribution.parameters().back();
  return form == "scale_tril" ? matrix
                              : cholesky(form == "precision_matrix" ? inv(matrix) : matrix);
}

Array times_vectors(const Array& matrix, const Array& x) {
  return matrix.rank() == 2 && x.rank() <= 2 ? matmul(x, transpose(matrix))
                                             : squeeze(matmul(matrix, expand_dims(x, -1)), -1);
}

// Each row of the factor goes its own share of the way to that of the identity.
Array decenter_vectors(const Distribution& whole, const Distribution& members,
                       const Array& centered, const AuxiliarySampler& sample) {
  const Array& loc = members.parameter("loc");
  const Array factor = scale_factor(members);
  const bool is_normal = members.name() == "MultivariateNormal";
  const auto draw = [&](const Distribution& decentered) {
    return sample("_decentered", with_events_of(whole, decentered.expand(members.batch_shape())));
  };
  if (is_normal && centered.is_concrete() && all(centered == 0.0).item<bool>())
    return loc + times_vectors(factor, draw(Normal(0, 1).expand(members.event_shape()).to_event()));
  const Array new_loc = guarded_multiply(centered, loc);
  const Array new_factor =
      expand_dims(centered, -1) * tril(factor, -1) + diag(pow(diagonal(factor), centered));
  const Array drawn =
      is_normal ? draw(MultivariateNormal::scale_tril(new_loc, new_factor))
                : draw(MultivariateStudentT(members.parameter("df"), new_loc, new_factor));
  return loc +
         times_vectors(factor,
                       squeeze(solve_triangular(new_factor, expand_dims(drawn - new_loc, -1)), -1));
}

}  // namespace

Array LocScaleReparam::operator()(const Distribution& distribution,
                                  const AuxiliarySampler& sample) const {
  const Distribution members = detail::without_event_axes(distribution);
  if (members.name() == "MultivariateNormal" || members.name() == "MultivariateStudentT")
    return decenter_vectors(distribution, members, centered, sample);
  if (members.name() == "LogNormal") {
    const Normal logarithm(members.parameter("loc"), members.parameter("scale"));
    return exp(
        (*this)(with_events_of(distribution, logarithm.expand(members.batch_shape())), sample));
  }
  std::vector<Array> parameters = members.parameters();
  Array& new_loc = parameters[position_of(members, "loc")];
  Array& new_scale = parameters[position_of(members, "scale")];
  const Array loc = new_loc;
  const Array scale = new_scale;
  new_loc = guarded_multiply(centered, loc);
  new_scale = pow(scale, centered);
  const Distribution decentered =
      Distribution(members.family(), parameters).expand(members.batch_shape());
  const Array drawn = sample("_decentered", with_events_of(distribution, decentered));
  return loc + pow(scale, 1.0 - centered) * (drawn - new_loc);
}

Array TransformReparam::operator()(const Distribution& distribution,
                                   const AuxiliarySampler& sample) const {
  const auto parts = detail::transformed_parts(detail::without_event_axes(distribution));
  if (!parts)
    detail::fail("TransformReparam: ", distribution.name(), " is not a TransformedDistribution");
  return parts->transform(sample("_base", with_events_of(distribution, parts->base)));
}

void Reparam::process(Site& site) {
  if (site.kind != SiteKind::sample) return;
  const Reparameterizer* reparameterizer = match(by_name_, site);
  if (reparameterizer == nullptr || site.value.has_value()) return;
  site.value = (*reparameterizer)(site.distribution,
                                  [&](const std::string& suffix, const Distribution& distribution) {
                                    Site auxiliary = site;
                                    auxiliary.name += suffix;
                                    auxiliary.distribution = distribution;
                                    auxiliary.transit.intervention = {};
                                    return send(std::move(auxiliary));
                                  });
  site.kind = SiteKind::deterministic;
  site.distribution = {};
  site.scale = 1.0;
  site.mask = true;
}

}  // namespace tracery
