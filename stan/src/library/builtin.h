// Stan's built-in functions and operators: their forms, and the ops that they stand for.
#pragma once

#include <tracery/distributions/distribution.h>

#include <functional>
#include <map>
#include <span>

#include "library/value.h"
#include "syntax/tree.h"

namespace tracery::detail::inline stan {

// What a built-in needs of the running program.
class Context {
 public:
  // An int that must be the same in all lanes, and known before sampling.
  virtual std::int64_t uniform(const Array& number) = 0;
  // Which entries of a padded vector are its own, in a form that can meet `other`.
  virtual Array inside(const Value& padded, const Array& other) = 0;
  // Rejects the draw unless it holds in every lane.
  virtual void require(const Array& holds, const std::string& message) = 0;
  // For what cannot run in lanes: has the loops run in another way if the value differs between
  // them.
  virtual Array single(const Value& value) = 0;
  virtual bool is_masked() const = 0;  // some lanes compute only to be ignored
  virtual Shape lane_shape() const = 0;
  virtual Array fresh_key() = 0;
  virtual void add_jacobian(const Array& term) = 0;

 protected:
  ~Context() = default;
};

struct Arguments {
  std::span<const Value> values;
  const Expr& call;
  Context& context;

  std::size_t count() const { return values.size(); }
  const Array& operator[](std::size_t i) const { return values[i].array; }
  const StanType& type(std::size_t i) const { return call.operands[i].type; }
  std::int64_t size(std::size_t i) const;  // the argument itself, as a size
  // With `fill` in the place of the padding of any argument. `x` has their entries on its last
  // axis.
  Array unpadded(const Array& x, double fill) const;
};

// What a built-in does with a padded vector.
enum class Padding : std::uint8_t { refused, passed_on, handled };

struct Law;

struct Builtin {
  // As "vector, int -> real; matrix, int -> vector". `[]` makes an array. Besides types there are:
  //   reals, ints  a scalar, or a list of them       list     vector, row_vector or real[]
  //   vec          vector or row_vector              vectors  a vec or an array of them
  //   dense        a vec or a matrix                 numbers  a list or a matrix
  //   array, any   of whatever type                  each     scalars, or containers of one type
  // A result may be "=N", the type of that argument; "[N]", an array of it; "each", the type of the
  // containers, which is int if all are, or with "each_real" never; and "draws" or "counts", a
  // scalar for scalars and otherwise an array.
  std::string forms;
  std::function<Array(const Arguments&)> apply;
  Padding padding = Padding::refused;
  const Law* law = nullptr;       // of a density that can be a site
  const char* tail_of = nullptr;  // the family, of a distribution function
};

// Names that start with '#' are for the checker's rewriting alone.
using Library = std::multimap<std::string, Builtin, std::less<>>;
const Library& library();

void add_operators(Library& table);
void add_scalar_functions(Library& table);
void add_reductions(Library& table);
void add_containers(Library& table);
void add_matrix_functions(Library& table);
void add_covariances(Library& table);
void add_markov_models(Library& table);
void add_densities(Library& table);
void add_transforms(Library& table);

// Applies a function of scalars to containers of one shape, and scalars beside them.
Builtin elementwise(std::string forms, std::function<Array(std::span<const Array>)> function);

// The matrix product, where a vector counts as a row on the left and as a column on the right.
Array product(const Value& x, const Value& y);

}  // namespace tracery::detail::inline stan
