#include "ops/views.h"

#include "strided.h"

namespace tracery::detail::inline core {
namespace {

// Works for any strides when only axes of length one come or go.
std::optional<Addressing> address_reshape(const Shape& from, const Shape& strides,
                                          const Shape& to) {
  if (is_row_major(from, strides)) return Addressing{row_major_strides(to)};
  Shape kept = to;
  int source = 0;
  for (int axis = 0; axis < to.rank(); ++axis) {
    kept[axis] = 0;
    if (to[axis] == 1) continue;
    while (from[source] == 1) ++source;
    if (from[source] != to[axis]) return std::nullopt;
    kept[axis] = strides[source++];
  }
  return Addressing{kept};
}

}  // namespace

bool is_view(Op op) {
  return op == Op::broadcast || op == Op::reshape || op == Op::transpose || op == Op::slice;
}

std::optional<Addressing> address_view(Op op, const Attributes& attributes, const Shape& shape,
                                       const Shape& strides) {
  if (op == Op::broadcast) {
    return Addressing{broadcast_strides(shape, strides, attributes.as<attr::NewShape>().shape)};
  }
  if (op == Op::reshape)
    return address_reshape(shape, strides, attributes.as<attr::NewShape>().shape);
  if (op == Op::slice) {
    const auto [axis, start, step, count] = attributes.as<attr::Window>();
    return Addressing{strides.with(axis, strides[axis] * step), strides[axis] * start};
  }
  Addressing transposed;
  for (const std::int64_t axis : attributes.as<attr::Permutation>().axes)
    transposed.strides.push_back(strides[axis]);
  return transposed;
}

Array ViewPrimitive::evaluate(const Call& call, const Type& type) const {
  const ArrayNode& node = node_of(call[0]);
  if (const auto view = address_view(call.op, call.attributes, node.type.shape, node.strides)) {
    return view_of(call[0], type.shape, view->strides, view->offset);
  }
  if (const Array distinct = without_repeats(call[0]); distinct.size() == 1) {
    return view_of(distinct, type.shape, broadcast_strides({}, {}, type.shape));
  }
  const NewArray packed(type);
  copy_elements(call[0], packed.words, row_major_strides(node.type.shape));
  return packed.array;
}

int normalise_axis(const char* op, std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank)
    fail(op, ": axis ", axis, " is out of range for ", rank, " axes");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

void copy_elements(const Array& from, Word* to, const Shape& strides) {
  const ArrayNode& node = node_of(from);
  for_each_element(node.type.shape, std::array{strides, node.strides},
                   [&](auto at) { to[at[0]] = node.data[at[1]]; });
}

}  // namespace tracery::detail::inline core
