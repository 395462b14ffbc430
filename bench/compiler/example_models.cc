#include "compiler/example_models.h"

#include <tracery/tracery.h>

#include <map>

#include "simulate.h"

#include "raced_models.inc"

namespace tracery::bench {
namespace {

Array normal(int seed, const Shape& shape) { return rng::normal(rng::key(seed), shape); }
Array uniform(int seed, const Shape& shape) { return rng::uniform(rng::key(seed), shape); }

// The entry `key` is drawn from the model.
Example simulated(void (*model)(const Data&), Data design, const std::string& key,
                  const Shape& shape, const Values& truth) {
  design.set(key, zeros(shape));
  return {model, simulating(model, "", design, key, truth).default_data()};
}

Example series(void (*model)(const Data&), Data design, const std::string& length,
               const Values& truth) {
  const Shape shape{design.integer(length)};
  return simulated(model, std::move(design), "y", shape, truth);
}

// As in surveys, a few counties have most of the homes, and many have only a handful.
Example homes(bool sorted) {
  const int homes = 12573;
  const int counties = 386;
  const Array drawn = astype(counties * pow(uniform(1, {homes}), 4), DType::i64);
  const Array county = argsort(uniform(2, {counties}))[drawn];
  const Array ordered = sorted ? sort(county) : county;
  return simulated(
      radon::radon,
      {{"N", homes},
       {"J", counties},
       {"county_idx", ordered + 1},
       {"log_uppm", 0.4 * normal(3, {counties})[ordered]},
       {"floor_measure", uniform(4, {homes}) < 0.2}},
      "log_radon", {homes},
      {{"mu_alpha", 1.4}, {"sigma_alpha", 0.3}, {"sigma_y", 0.8}, {"beta", array({0.7, -0.6})}});
}

Example households() {
  const int count = 3020;
  return simulated(wells::wells,
                   {{"N", count},
                    {"dist", 150 * uniform(1, {count})},
                    {"arsenic", 0.5 + 3 * uniform(2, {count})},
                    {"educ", floor(13 * uniform(3, {count}))}},
                   "switched", {count}, {{"alpha", -0.2}, {"beta", array({-0.9, 0.5, 0.2})}});
}

Example stones() {
  const Array correlated = normal(1, {5000, 1}) + 0.1 * normal(2, {5000, 24});
  return simulated(diamonds::diamonds,
                   {{"N", 5000}, {"K", 25}, {"X", concatenate({ones({5000, 1}), correlated}, 1)}},
                   "Y", {5000}, {{"intercept", 8.0}, {"sigma", 0.2}});
}

const std::map<std::string, Example (*)()>& makers() {
  static const std::map<std::string, Example (*)()> by_name{
      {"arma",
       [] {
         return series(arma::arma, {{"T", 200}}, "T",
                       {{"mu", 0.0}, {"phi", 0.8}, {"theta", 0.3}, {"sigma", 0.2}});
       }},
      {"diamonds", stones},
      {"eight_schools",
       [] { return Example{eight_schools::eight_schools, eight_schools::published()}; }},
      {"garch",
       [] {
         return series(garch::garch, {{"T", 200}, {"sigma1", 0.5}}, "T",
                       {{"mu", 5.0}, {"alpha0", 1.5}, {"alpha1", 0.5}, {"beta1", 0.3}});
       }},
      {"gauss_mix",
       [] {
         return series(gauss_mix::gauss_mix, {{"N", 1000}}, "N", {{"mu", array({-2.5, 3.0})}});
       }},
      {"gp_poisson",
       [] {
         return simulated(gp_poisson::gp_poisson, {{"N", 11}, {"x", linspace(-10, 10, 11)}}, "k",
                          {11}, {{"rho", 5.5}, {"alpha", 3.0}});
       }},
      {"hmm",
       [] { return series(hmm::hmm, {{"N", 100}, {"K", 2}}, "N", {{"mu", array({3.0, 9.0})}}); }},
      {"irt",
       [] {
         return simulated(irt::irt, {{"I", 20}, {"J", 100}}, "y", {20, 100},
                          {{"sigma_theta", 1.0}, {"sigma_a", 0.5}, {"sigma_b", 1.0}});
       }},
      {"radon", [] { return homes(true); }},
      {"radon_shuffled", [] { return homes(false); }},
      {"volatility",
       [] {
         return series(volatility::volatility, {{"T", 1000}}, "T",
                       {{"mu", -0.8}, {"phi", 0.9}, {"sigma", 0.4}});
       }},
      {"wells", households}};
  return by_name;
}

}  // namespace

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  for (const auto& entry : makers()) names.push_back(entry.first);
  return names;
}

Example example(const std::string& name) { return makers().at(name)(); }

}  // namespace tracery::bench
