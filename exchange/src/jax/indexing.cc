// JAX's gathers, scatters and dynamic slices.
#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>

#include "jax/rules.h"
#include "jax/windows.h"

namespace tracery::detail::inline exchange::jax {
namespace {

// Gathers and scatters describe one layout in different words.
struct LayoutNames {
  const char* window_axes;
  const char* collapsed_axes;
  const char* indexed_axes;
  const char* index_batch_axes;
};
constexpr LayoutNames gather_names{"offset_dims", "collapsed_slice_dims", "start_index_map",
                                   "start_indices_batching_dims"};
constexpr LayoutNames scatter_names{"update_window_dims", "inserted_window_dims",
                                    "scatter_dims_to_operand_dims",
                                    "scatter_indices_batching_dims"};

// JAX clamps or drops an index that is out of range. The importer marks where the model did not ask
// for that.
bool is_checked(const NamedCall& call) { return has(call, "check_indices"); }

Array as_index(const Array& x) {
  require(x.dtype() != DType::f64, "indices must be integers, not ", x.dtype());
  return astype(x, DType::i64);
}

// How the contents, which are a gather's result or a scatter's updates, lie in the first operand.
class Layout {
 public:
  Layout(const NamedCall& call, const LayoutNames& names, const Shape& contents)
      : call_(call), names_(names) {
    require(call[1].rank() > 0, "the indices are a scalar");
    batch_ = call[1].shape().drop_last(1);
    const int rank = call[0].rank();
    const Shape window_axes = axes(names.window_axes, contents.rank());
    const Shape batch_axes = other_axes(window_axes, contents.rank());
    const Shape spanned =
        other_axes(axes(names.collapsed_axes, rank) + axes("operand_batching_dims", rank), rank);
    require(spanned.rank() == window_axes.rank() && extents_at(contents, batch_axes) == batch_,
            "the dimension numbers do not fit shape ", contents);
    order_ = batch_axes + window_axes;
    sizes_ = Shape().padded(rank);
    for (int k = 0; k < spanned.rank(); ++k) sizes_[spanned[k]] = contents[window_axes[k]];
    ordered_ = extents_at(contents, order_);
  }

  Windows windows() const {
    const Shape& shape = call_[0].shape();
    require(std::ranges::equal(sizes_, shape, std::less_equal()), "a window of shape ", sizes_,
            " does not fit ", type_of(call_[0]));
    return {shape, sizes_, batch_, starts(), is_checked(call_)};
  }
  Array to_windows(const Array& contents) const {
    return reshape(transpose(contents, order_), batch_ + sizes_);
  }
  Array from_windows(const Array& windows) const {
    return transpose_back(reshape(windows, ordered_), order_);
  }

 private:
  Shape axes(const char* name, int rank) const {
    return axes_in(call_, text("dimension_numbers.", name), rank);
  }

  Leaves starts() const {
    const int rank = call_[0].rank();
    const Shape indexed = axes(names_.indexed_axes, rank);
    const Shape batched = axes("operand_batching_dims", rank);
    const Shape counted = axes(names_.index_batch_axes, batch_.rank());
    require(indexed.rank() == call_[1].shape().back() && batched.rank() == counted.rank(),
            "the dimension numbers do not fit indices of shape ", call_[1].shape());
    Leaves starts(rank, 0);
    const Array indices = as_index(call_[1]);
    for (int k = 0; k < indexed.rank(); ++k) {
      starts[indexed[k]] = reshape(slice(indices, {k, k + 1, 1, -1}), batch_);
    }
    for (int k = 0; k < batched.rank(); ++k) {
      const auto axis = static_cast<int>(counted[k]);
      starts[batched[k]] =
          reshape(arange(batch_[axis]), Shape().padded(batch_.rank()).with(axis, batch_[axis]));
    }
    return starts;
  }

  const NamedCall& call_;
  LayoutNames names_;
  Shape batch_;
  Shape sizes_;
  Shape order_;    // the axes of the contents: those of the batch, then those of a window
  Shape ordered_;  // their extents
};

Array fill_value(const NamedCall& call) {
  if (!has(call, "fill_value")) return NAN;
  return call.attribute("fill_value").reals.empty() ? Array(call.integer("fill_value"))
                                                    : Array(call.real("fill_value"));
}

Array gather(const NamedCall& call) {
  const Layout layout(call, gather_names, result_of(call).shape);
  const Windows windows = layout.windows();
  Array contents = windows.read(call[0]);
  if (const Array& inside = windows.inside();
      call.text("mode") == "FILL_OR_DROP" && !always(inside)) {
    contents = where(reshape(inside, inside.shape() + Shape().padded(call[0].rank())), contents,
                     astype(fill_value(call), call[0].dtype()));
  }
  return layout.from_windows(contents);
}

Array scatter(const NamedCall& call) {
  const Array& base = call[0];
  expect_result(call, base.shape());
  require(call.op != "scatter" || !has(call, "update_jaxpr"),
          "at[].apply is not supported; use at[].set with the function's values");
  const Layout layout(call, scatter_names, call[2].shape());
  if (call[2].size() == 0) return base;
  const Windows windows = layout.windows();
  const Array updates = layout.to_windows(call[2]);
  const Array kept = call.text("mode") == "CLIP" ? Array(true) : windows.inside();
  if (call.op == "scatter-add") return windows.add(base, updates, kept);
  if (call.op == "scatter-sub") return windows.add(base, -updates, kept);
  const bool overlapping = !flag(call, "unique_indices");
  if (call.op == "scatter") return windows.write(base, updates, kept, overlapping);
  require(!overlapping, "it is supported only with unique_indices=True");
  return base * windows.write(ones_like(base), updates, kept, false);
}

// The operands from `first` on: one index for each axis.
Leaves scalar_starts(const NamedCall& call, std::size_t first) {
  require(call.operands.size() == first + call[0].rank(), "it needs one index for each axis of ",
          type_of(call[0]));
  Leaves starts = part(call.operands, first, call.operands.size());
  for (Array& start : starts) start = reshape(as_index(start), {});
  return starts;
}

Array dynamic_slice(const NamedCall& call) {
  const Shape sizes = sizes_in(call, "slice_sizes", call[0].shape());
  expect_result(call, sizes);
  return Windows(call[0].shape(), sizes, {}, scalar_starts(call, 1), is_checked(call))
      .read(call[0]);
}

Array dynamic_update_slice(const NamedCall& call) {
  const Shape& sizes = call[1].shape();
  require(std::ranges::equal(sizes, call[0].shape(), std::less_equal()), "the update ",
          type_of(call[1]), " does not fit ", type_of(call[0]));
  const Leaves starts = scalar_starts(call, 2);
  if (sizes.elements() == 0) return call[0];
  return Windows(call[0].shape(), sizes, {}, starts, is_checked(call))
      .write(call[0], call[1], true, false);
}

}  // namespace

Lowered lower_indexing(const NamedCall& call) {
  static const Rules<Array> rules{
      {"dynamic_slice", dynamic_slice},
      {"dynamic_update_slice", dynamic_update_slice},
      {"gather", gather},
      {"scatter", scatter},
      {"scatter-add", scatter},
      {"scatter-mul", scatter},
      {"scatter-sub", scatter},
  };
  return apply_rule(rules, call.op, call);
}

}  // namespace tracery::detail::inline exchange::jax
