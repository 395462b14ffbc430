// Stan's operators, and the functions that are their other names.

#include "core/internal_ops.h"
#include "core/origin.h"
#include "library/builtin.h"

namespace tracery::detail::inline stan {
namespace {

using Scalars = std::span<const Array>;

constexpr const char* with_scalar = "real, real -> real; dense, real -> =0; real, dense -> =1";
constexpr const char* alike =
    "vector, vector -> =0; row_vector, row_vector -> =0; matrix, matrix -> =0";

// Towards zero, as in C.
Array quotient(const Arguments& x) {
  x.context.require(x[1] != 0, "an integer is divided by zero");
  const Array size = floor_divide(abs(x[0]), maximum(abs(x[1]), 1));
  return where((x[0] < 0) != (x[1] < 0), -size, size);
}

Array inner_product(const Arguments& x) {
  require_same_shape(x.values[0], x.values[1]);
  if (!x.values[0].length.has_value()) return product(x.values[0], x.values[1]);
  // The padding may be NaN. Known zeros that hide it are cheaper than a selection.
  const std::size_t known = x[0].is_concrete() ? 0 : 1;
  if (!x[known].is_concrete()) return sum(x.unpadded(x[0] * x[1], 0), -1);
  return sum(guarded_multiply(x.unpadded(x[known], 0), x[1 - known]), -1);
}

Array solved(const Value& a, const Value& b) {
  return b.rank == 2 ? solve(a.array, b.array)
                     : squeeze(solve(a.array, expand_dims(b.array, -1)), -1);
}

}  // namespace

Array product(const Value& x, const Value& y) {
  const std::int64_t inner = x.size(x.rank - 1);
  if (inner != y.size())
    fail("a product of sizes ", x.shape(), " and ", y.shape(), " is not defined");
  if (inner == 0) {
    return zeros(x.shape().drop_last(1) + y.shape().drop_first(1));
  }
  // Lanes of vectors are a matrix, so these are one product and not one for each lane.
  if (y.lanes().empty() && (x.rank == 1 || y.rank == 1)) return matmul(x.array, y.array);
  if (x.lanes().empty() && y.rank == 1) return matmul(y.array, x.transposed().array);
  if (x.rank == 2 && y.rank == 2) return matmul(x.array, y.array);
  if (x.rank == 1 && y.rank == 1) return sum(x.array * y.array, -1);
  return y.rank == 1 ? sum(x.array * expand_dims(y.array, -2), -1)
                     : sum(expand_dims(x.array, -1) * y.array, -2);
}

void add_operators(Library& table) {
  const auto add = [&](std::initializer_list<const char*> names, const Builtin& builtin) {
    for (const char* name : names) table.emplace(name, builtin);
  };
  const std::string sums = text("int, int -> int; ", with_scalar, "; ", alike);
  const std::string entrywise = text(with_scalar, "; ", alike);
  add({"+", "add"}, elementwise(sums, [](Scalars x) { return x[0] + x[1]; }));
  add({"-", "subtract"}, elementwise(sums, [](Scalars x) { return x[0] - x[1]; }));
  add({"+", "plus"}, elementwise("any -> =0", [](Scalars x) { return x[0]; }));
  add({"-", "minus"}, elementwise("any -> =0", [](Scalars x) { return -x[0]; }));
  add({".*", "elt_multiply"}, elementwise(sums, [](Scalars x) { return x[0] * x[1]; }));
  add({"./", "elt_divide"}, elementwise(entrywise, [](Scalars x) { return x[0] / x[1]; }));
  add({"^"}, elementwise("real, real -> real", [](Scalars x) { return pow(x[0], x[1]); }));
  add({".^", "pow"},
      elementwise("each, each -> each_real", [](Scalars x) { return pow(x[0], x[1]); }));

  add({"*", "multiply"},
      elementwise(text("int, int -> int; ", with_scalar), [](Scalars x) { return x[0] * x[1]; }));
  add({"*", "multiply"}, {"row_vector, vector -> real", inner_product, Padding::handled});
  add({"dot_product"}, {"list, list -> real", inner_product, Padding::handled});
  add({"*", "multiply"}, {"vector, row_vector -> matrix", [](const Arguments& x) {
                            return expand_dims(x[0], -1) * expand_dims(x[1], -2);
                          }});
  add({"*", "multiply"},
      {"matrix, vector -> vector; row_vector, matrix -> row_vector; matrix, matrix -> matrix",
       [](const Arguments& x) { return product(x.values[0], x.values[1]); }});

  add({"/", "divide"}, elementwise(with_scalar, [](Scalars x) { return x[0] / x[1]; }));
  add({"/", "divide", "%/%", "./", "elt_divide"}, {"int, int -> int", quotient});
  add({"%", "modulus"},
      {"int, int -> int", [](const Arguments& x) { return x[0] - quotient(x) * x[1]; }});
  add({"\\", "mdivide_left", "mdivide_left_spd"},
      {"matrix, vector -> vector; matrix, matrix -> matrix",
       [](const Arguments& x) { return solved(x.values[0], x.values[1]); }});
  add({"/", "mdivide_right", "mdivide_right_spd"},
      {"row_vector, matrix -> row_vector; matrix, matrix -> matrix", [](const Arguments& x) {
         return Value{solved(x.values[1].transposed(), x.values[0].transposed()), x.values[0].rank}
             .transposed()
             .array;
       }});
  add({"'", "transpose"},
      {"vector -> row_vector; row_vector -> vector; matrix -> matrix",
       [](const Arguments& x) { return x.values[0].transposed().array; }, Padding::passed_on});

  const auto comparison = [&](const char* symbol, const char* name,
                              Array (*compare)(const Operand&, const Operand&)) {
    add({symbol, name}, {"int, int -> int; real, real -> int",
                         [compare](const Arguments& x) { return compare(x[0], x[1]); }});
  };
  comparison("==", "logical_eq", tracery::operator==);
  comparison("!=", "logical_neq", tracery::operator!=);
  comparison("<", "logical_lt", tracery::operator<);
  comparison("<=", "logical_lte", tracery::operator<=);
  comparison(">", "logical_gt", tracery::operator>);
  comparison(">=", "logical_gte", tracery::operator>=);
  add({"!", "logical_negation"},
      {"int -> int; real -> int", [](const Arguments& x) { return x[0] == 0; }});
  add({"logical_and"},
      {"real, real -> int", [](const Arguments& x) { return x[0] != 0 && x[1] != 0; }});
  add({"logical_or"},
      {"real, real -> int", [](const Arguments& x) { return x[0] != 0 || x[1] != 0; }});
}

}  // namespace tracery::detail::inline stan
