// Sizes, and functions that make, join and convert containers.

#include "core/origin.h"
#include "library/builtin.h"

namespace tracery::detail::inline stan {
namespace {

using Given = const Arguments&;

Array with_shape(const Value& x, const Shape& shape) { return reshape(x.array, x.lanes() + shape); }

// Any of them as a matrix: a vector is a column, and a scalar has one entry.
Value as_matrix(Given x, std::size_t i) {
  const Value& value = x.values[i];
  const bool is_row = x.type(i).is(Base::row_vector);
  return {is_row ? expand_dims(value.array, -2) : value.widened(2), 2};
}

// Stan reads a matrix down its columns, and an array along its rows.
Array flattened(Given x) {
  Value value = x.values[0];
  if (x.type(0).base == Base::matrix) value.array = matrix_transpose(value.array);
  return with_shape(value, {value.shape().elements()});
}

Array length_of(Given x, std::int64_t otherwise) {
  return x.values[0].length.has_value() ? x.values[0].length : otherwise;
}

Array repeated(Given x) {
  Shape counts;
  for (std::size_t i = 1; i < x.count(); ++i) counts.push_back(x.size(i));
  const Value& value = x.values[0];
  return broadcast_to(with_shape(value, Shape().padded(counts.rank()) + value.shape()),
                      value.lanes() + counts + value.shape());
}

Array reshaped_to_matrix(Given x) {
  const Shape shape{x.size(1), x.size(2)};
  const Value entries{flattened(x), 1};
  if (shape.elements() != entries.size())
    fail("to_matrix: ", entries.size(), " entries do not fill ", shape);
  if (x.count() == 4 && x.context.uniform(x[3]) == 0) return with_shape(entries, shape);
  return matrix_transpose(with_shape(entries, {shape[1], shape[0]}));
}

Array appended(Given x, int axis) {
  if (x.call.type.rank() == 1)
    return join({{x.values[0].widened(1), 1}, {x.values[1].widened(1), 1}}, -1);
  return join({as_matrix(x, 0), as_matrix(x, 1)}, axis);
}

Array evenly_spaced(Given x) {
  const std::int64_t count = x.size(0);
  x.context.require(x[1] <= x[2], "the lower end must not be above the upper");
  const Array low = expand_dims(x[1], -1);
  const Array high = expand_dims(x[2], -1);
  if (count <= 1) return broadcast_to(high, x[2].shape() + Shape{count});
  if (x.type(1) == real_type)
    return where(arange(count) == count - 1, high,
                 low + arange(count) * ((high - low) / (count - 1)));
  // Ints keep an even spacing, or else each is repeated equally often.
  const Array values = high - low + 1;
  return low + where(values < count,
                     floor_divide(arange(count), floor_divide(count + values - 1, values)),
                     arange(count) * floor_divide(high - low, count - 1));
}

void add_sizes(Library& table) {
  const auto add = [&](const char* name, const char* forms, Array (*apply)(Given)) {
    table.emplace(name, Builtin{forms, apply, Padding::handled});
  };
  add("size", "array -> int", [](Given x) { return length_of(x, x.values[0].size()); });
  const auto count = [](Given x) { return length_of(x, x.values[0].shape().elements()); };
  add("size", "dense -> int; int -> int; real -> int", count);
  add("num_elements", "any -> int", count);
  add("rows", "dense -> int", [](Given x) {
    return x.type(0).is(Base::row_vector) ? 1 : length_of(x, x.values[0].size());
  });
  add("cols", "dense -> int", [](Given x) {
    return x.type(0).is(Base::vector) ? 1 : length_of(x, x.values[0].shape().back());
  });
  table.emplace("dims", Builtin{"any -> int[]", [](Given x) {
                                  Shape shape = x.values[0].shape();
                                  if (x.type(0).base == Base::vector) shape.push_back(1);
                                  if (x.type(0).base == Base::row_vector)
                                    shape = shape.drop_last(1) + Shape{1, shape.back()};
                                  return array(std::vector(shape.begin(), shape.end()));
                                }});
}

void add_makers(Library& table) {
  for (const auto& [suffix, type] : {std::pair{"_array", "real[]"},
                                     {"_int_array", "int[]"},
                                     {"_vector", "vector"},
                                     {"_row_vector", "row_vector"}}) {
    const auto add = [&](const char* name, const char* given, Array (*apply)(Given)) {
      table.emplace(text(name, suffix), Builtin{text(given, " -> ", type), apply});
    };
    add("zeros", "int", [](Given x) { return zeros({x.size(0)}); });
    add("ones", "int", [](Given x) { return ones({x.size(0)}); });
    add("one_hot", "int, int", [](Given x) {
      x.context.require(x[1] >= 1 && x[1] <= x[0], "the position is out of range");
      return arange(1, x.size(0) + 1) == expand_dims(x[1], -1);
    });
    add("linspaced", type == std::string_view("int[]") ? "int, int, int" : "int, real, real",
        evenly_spaced);
  }
}

}  // namespace

void add_containers(Library& table) {
  add_sizes(table);
  add_makers(table);
  const auto add = [&](const char* name, const char* forms, Array (*apply)(Given),
                       Padding padding = Padding::refused) {
    table.emplace(name, Builtin{forms, apply, padding});
  };
  add("rep_array", "any, int -> [0]; any, int, int -> [0][0]; any, int, int, int -> [0][0][0]",
      repeated);
  add("rep_vector", "real, int -> vector", repeated);
  add("rep_row_vector", "real, int -> row_vector", repeated);
  add("rep_matrix", "real, int, int -> matrix; row_vector, int -> matrix", repeated);
  add("rep_matrix", "vector, int -> matrix",
      [](Given x) { return broadcast_to(expand_dims(x[0], -1), x[0].shape() + Shape{x.size(1)}); });
  add("identity_matrix", "int -> matrix", [](Given x) { return eye(x.size(0)); });
  add("uniform_simplex", "int -> vector", [](Given x) { return ones({x.size(0)}) / x.size(0); });

  add("to_vector", "numbers -> vector", flattened, Padding::passed_on);
  add("to_row_vector", "numbers -> row_vector", flattened, Padding::passed_on);
  add("to_array_1d",
      "numbers -> real[]; int[] -> int[]; int[][] -> int[]; int[][][] -> int[]; int[][][][] -> "
      "int[]; "
      "real[][] -> real[]; real[][][] -> real[]; real[][][][] -> real[]",
      flattened, Padding::passed_on);
  add("to_array_2d", "matrix -> real[][]", [](Given x) { return x[0]; });
  add("to_matrix", "dense -> matrix; real[][] -> matrix; row_vector[] -> matrix",
      [](Given x) { return as_matrix(x, 0).array; });
  add("to_matrix", "numbers, int, int -> matrix; numbers, int, int, int -> matrix",
      reshaped_to_matrix);

  add("append_row",
      "vector, vector -> vector; real, vector -> vector; vector, real -> vector; matrix, matrix -> "
      "matrix; "
      "matrix, row_vector -> matrix; row_vector, matrix -> matrix; row_vector, row_vector -> "
      "matrix",
      [](Given x) { return appended(x, -2); });
  add("append_col",
      "row_vector, row_vector -> row_vector; real, row_vector -> row_vector; row_vector, real -> "
      "row_vector; "
      "matrix, matrix -> matrix; matrix, vector -> matrix; vector, matrix -> matrix; vector, "
      "vector -> matrix",
      [](Given x) { return appended(x, -1); });
  add("append_array", "array, array -> each", [](Given x) {
    if (x.values[0].size() == 0 || x.values[1].size() == 0)
      return x[x.values[0].size() == 0 ? 1 : 0];
    return join({x.values[0], x.values[1]}, -x.values[0].rank);
  });
  add("reverse", "array -> =0; vec -> =0", [](Given x) { return flip(x[0], -x.values[0].rank); });
}

}  // namespace tracery::detail::inline stan
