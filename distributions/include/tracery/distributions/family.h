// A family of distributions. To define your own, derive from Family and pass it, with parameters,
// to Distribution.
#pragma once

#include <tracery/distributions/bijections.h>
#include <tracery/distributions/constraints.h>

#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

struct Parameter {
  std::string name{};
  Constraint constraint{};  // without bounds; its event rank is the parameter's
};

// A condition on several parameters at once, for each member of the batch.
struct Requirement {
  Array holds{};
  std::string description{};  // "low must be less than high"
};

// The rules of a family. It holds no arrays, so that staging can replace them all. Parameters come
// in the declared order, as f64 unless boolean, and broadcast against each other and the values.
class Family {
 public:
  using Parameters = std::span<const Array>;

  Family(std::string name, std::vector<Parameter> parameters)
      : name_(std::move(name)), parameters_(std::move(parameters)) {}
  virtual ~Family() = default;

  const std::string& name() const { return name_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }

  virtual Constraint support(Parameters parameters) const = 0;
  // For values in the support; Distribution makes it -inf elsewhere.
  virtual Array log_prob(Parameters parameters, const Array& value) const = 0;

  // Those not overridden throw an Error. `shape` is the result's, less the event axes.
  virtual Array sample(Parameters parameters, const Array& key, const Shape& shape) const;
  virtual Array mean(Parameters parameters) const;
  virtual Array variance(Parameters parameters) const;

  // For single numbers, at any value that is not NaN. Override the logarithms; `cdf` follows.
  virtual Array log_cdf(Parameters parameters, const Array& value) const;
  virtual Array log_sf(Parameters parameters, const Array& value) const;  // log P(X > value)
  // The least x with cdf(x) >= probability.
  virtual Array icdf(Parameters parameters, const Array& probability) const;

  // From the coordinates in which a latent is fitted onto its support.
  virtual Transform bijection(Parameters parameters) const {
    return biject_to(support(parameters));
  }

  virtual Shape event_shape(Parameters /*parameters*/) const { return {}; }
  virtual std::vector<Requirement> requirements(Parameters /*parameters*/) const { return {}; }
  // What a value must meet besides lying in the support, such as having a given sum.
  virtual std::vector<Requirement> value_requirements(Parameters /*parameters*/,
                                                      const Array& /*value*/) const {
    return {};
  }
  // Whether log_prob is right at every value, so that Distribution leaves it as it is.
  virtual bool checks_values() const { return false; }
  // Compares the type and name. A family with further state compares that too.
  virtual bool equals(const Family& other) const;

 protected:
  [[noreturn]] void lacks(const char* operation) const;

 private:
  std::string name_;
  std::vector<Parameter> parameters_;
};

}  // namespace tracery
#pragma GCC visibility pop
