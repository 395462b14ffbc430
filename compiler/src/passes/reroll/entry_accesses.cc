#include "passes/reroll/entry_accesses.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <utility>

namespace tracery::detail::inline compiler {
namespace {

using AccessKind = EntryAccess::Kind;

// Follows the versions of the array through the body.
class AccessFinder {
 public:
  AccessFinder(const Call& scan, std::size_t carry, const KnownSteps& known)
      : scan_(scan),
        layout_(scan.op, scan.attributes),
        body_(layout_.body),
        carry_(carry),
        known_(known),
        makers_(body_.types.size()),
        versions_(body_.types.size(), -1) {
    versions_[body_.inputs[1 + carry]] = 0;
  }

  std::optional<std::vector<EntryAccess>> run() && {
    for (const Equation& equation : body_.equations) {
      for (const ValueId id : equation.results) makers_[id] = &equation;
      const auto uses =
          std::ranges::count_if(equation.operands, [&](ValueId id) { return versions_[id] >= 0; });
      if (uses > 1 || (uses == 1 && !note(equation))) return std::nullopt;
    }
    for (std::size_t i = 0; i < body_.outputs.size(); ++i) {
      if (versions_[body_.outputs[i]] != (i == carry_ ? writes_ : -1)) return std::nullopt;
    }
    std::int64_t touched = 0;
    for (const Found& found : found_) touched += found.access.shape.elements();
    // An array that each step goes over anyway may as well be carried.
    if (writes_ == 0 || touched * 2 > scan_[carry_].size() ||
        touched * layout_.length > most_addresses)
      return std::nullopt;
    std::vector<EntryAccess> accesses;
    for (Found& found : found_) {
      found.access.addresses = addresses_of(found);
      accesses.push_back(std::move(found.access));
    }
    return accesses;
  }

 private:
  struct Found {
    EntryAccess access;
    const Equation* equation;
    ValueId array;
    ValueId rows;  // -1 for a slice
  };

  bool note(const Equation& equation) {
    const bool is_selection = equation.op == Op::where;
    const ValueId array = equation.operands[is_selection ? 2 : 0];
    const ValueId result = equation.results[0];
    if (versions_[array] < 0) return false;
    const Shape& shape = body_.types[array].shape;
    Found found{{.result = result, .shape = body_.types[result].shape, .after = versions_[array]},
                &equation,
                array,
                -1};
    if (equation.op == Op::reshape) {
      versions_[result] = versions_[array];
      return true;
    }
    // One row is replaced in place only where an earlier round found that the array should stay.
    const bool updates =
        equation.op == Op::scatter_add ||
        (equation.op == Op::replace_row && !body_.types[equation.operands[1]].shape.empty());
    if (equation.op == Op::gather || updates) {
      found.rows = equation.operands[1];
    } else if (is_selection && body_.types[result].shape == shape) {
      found.rows = selected_row(equation, shape);
      if (found.rows < 0) return false;
    } else if (equation.op != Op::slice) {
      return false;
    }
    if (found.rows >= 0 && !known_.has(found.rows)) return false;
    if (is_selection || updates) {
      if (versions_[array] != writes_) return false;
      versions_[result] = ++writes_;
      found.access.kind = equation.op == Op::scatter_add ? AccessKind::add : AccessKind::set;
      found.access.stored = equation.operands[is_selection ? 1 : 2];
      found.access.shape =
          (is_selection ? Shape{1} : body_.types[found.rows].shape) + shape.drop_first(1);
    }
    found_.push_back(std::move(found));
    return true;
  }

  // The i of where(arange(rows) == i, row, array), which is how an entry is set; or -1.
  ValueId selected_row(const Equation& selection, const Shape& shape) const {
    const Shape& stored = body_.types[selection.operands[1]].shape;
    const Equation* flags = makers_[selection.operands[0]];
    if (flags == nullptr || flags->op != Op::equal || stored.padded(shape.rank())[0] != 1)
      return -1;
    const auto input =
        std::ranges::find(body_.inputs, flags->operands[0]) - body_.inputs.begin() - 1;
    if (std::cmp_less(input, layout_.first_constant()) || input >= std::ssize(scan_.operands))
      return -1;
    const ValueId index = flags->operands[1];
    return numbers_the_rows(scan_[input], shape) && body_.types[index].shape.elements() == 1 ? index
                                                                                             : -1;
  }

  Array addresses_of(const Found& found) const {
    const Shape& shape = body_.types[found.array].shape;
    if (found.rows < 0) {
      const Array window = apply_op(Op::slice, {reshape(arange(shape.elements()), shape)},
                                    found.equation->attributes);
      return broadcast_to(reshape(window, {-1}), {layout_.length, window.size()});
    }
    const std::int64_t width = shape.drop_first(1).elements();
    return reshape(expand_dims(known_.stacked(found.rows) * width, -1) + arange(width),
                   {layout_.length, -1});
  }

  const Call& scan_;
  LoopLayout layout_;
  const Program& body_;
  std::size_t carry_;
  const KnownSteps& known_;
  std::vector<const Equation*> makers_;  // by value, as is the next
  std::vector<int> versions_;            // the writes that it has had; -1 for another value
  int writes_ = 0;
  std::vector<Found> found_;
};

}  // namespace

Array EntryAccess::stored_lanes(const Program& body, Leaves& values) const {
  return reshape(broadcast_to(Runner().complete(body, values, {&stored, 1})[0], shape), {-1});
}

bool numbers_the_rows(const Array& numbers, const Shape& shape) {
  return numbers.is_concrete() && numbers.dtype() == DType::i64 &&
         numbers.shape() == shape.first(1) + Shape().padded(shape.rank() - 1) &&
         all(reshape(numbers, {-1}) == arange(shape[0])).item<bool>();
}

std::optional<std::vector<EntryAccess>> find_accesses(const Call& scan, std::size_t carry,
                                                      const KnownSteps& known) {
  return AccessFinder(scan, carry, known).run();
}

}  // namespace tracery::detail::inline compiler
