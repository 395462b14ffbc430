#include "passes/reroll/stored_array.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "passes/known_steps.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

using AccessKind = EntryAccess::Kind;

// Follows the versions of the array through the body.
class AccessFinder {
 public:
  AccessFinder(const Call& scan, std::size_t carry)
      : scan_(scan),
        layout_(scan.op, scan.attributes),
        body_(layout_.body),
        carry_(carry),
        is_unknown_(unknown_values(scan)),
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
    constexpr std::int64_t most_addresses = std::int64_t{1} << 26;
    std::int64_t touched = 0;
    for (const Found& found : found_) touched += found.elements;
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
    std::int64_t elements;
  };

  bool note(const Equation& equation) {
    const bool is_selection = equation.op == Op::where;
    const ValueId array = equation.operands[is_selection ? 2 : 0];
    const ValueId result = equation.results[0];
    if (versions_[array] < 0) return false;
    const Shape& shape = body_.types[array].shape;
    Found found{{.result = result, .after = versions_[array]},
                &equation,
                array,
                -1,
                body_.types[result].shape.elements()};
    if (equation.op == Op::reshape) {
      versions_[result] = versions_[array];
      return true;
    }
    if (equation.op == Op::gather || equation.op == Op::scatter_add) {
      found.rows = equation.operands[1];
    } else if (is_selection && body_.types[result].shape == shape) {
      found.rows = selected_row(equation, shape);
      if (found.rows < 0) return false;
    } else if (equation.op != Op::slice) {
      return false;
    }
    if (found.rows >= 0 && is_unknown_[found.rows]) return false;
    if (is_selection || equation.op == Op::scatter_add) {
      if (versions_[array] != writes_) return false;
      versions_[result] = ++writes_;
      found.access.kind = is_selection ? AccessKind::set : AccessKind::add;
      found.access.stored = equation.operands[is_selection ? 1 : 2];
      found.elements = body_.types[found.rows].shape.elements() * shape.drop_first(1).elements();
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
    return reshape(expand_dims(known_for_all_steps(scan_, found.rows) * width, -1) + arange(width),
                   {layout_.length, -1});
  }

  const Call& scan_;
  LoopLayout layout_;
  const Program& body_;
  std::size_t carry_;
  Flags is_unknown_;  // by value, as are the next two
  std::vector<const Equation*> makers_;
  std::vector<int> versions_;  // the writes that it has had; -1 for another value
  int writes_ = 0;
  std::vector<Found> found_;
};

// Runs the loop on addresses alone, to see which write each read finds.
class StoreTracer {
 public:
  StoreTracer(StoredArray& array, std::int64_t size, const LoopLayout& layout)
      : array_(array), steps_(layout.length), reverse_(layout.reverse), writers_(size) {
    for (EntryAccess& access : array.accesses) {
      if (access.kind != AccessKind::read) writes_.push_back(&access);
      if (access.kind != AccessKind::set) access.sources.resize(access.addresses.size());
      order_.push_back(&access);
    }
    std::ranges::sort(order_, {}, [](const EntryAccess* access) {
      return std::tuple(access->after, access->kind != AccessKind::read, access);
    });
  }

  bool run() {
    for (std::int64_t turn = 0; turn < steps_; ++turn) {
      for (EntryAccess* access : order_) {
        if (!visit(*access, turn)) return false;
      }
    }
    for (EntryAccess* access : order_) {
      if (!access->sources.empty() && !settle(*access)) return false;
    }
    std::vector<std::int64_t> starts{std::ssize(writers_)};
    for (const EntryAccess* write : writes_)
      starts.push_back(starts.back() + write->addresses.size());
    for (const auto& [write, turn, lane] : writers_) {
      array_.last.push_back(write < 0 ? std::ssize(array_.last)
                                      : starts[write] + place(*writes_[write], turn) + lane);
    }
    return true;
  }

 private:
  struct Writer {
    int write = -1;
    std::int64_t turn = 0;
    std::int64_t lane = 0;
  };

  std::int64_t width(const EntryAccess& access) const { return access.addresses.shape()[1]; }
  std::int64_t place(const EntryAccess& access, std::int64_t turn) const {
    return (reverse_ ? steps_ - 1 - turn : turn) * width(access);
  }

  bool visit(EntryAccess& access, std::int64_t turn) {
    const std::int64_t first = place(access, turn);
    const auto addresses = access.addresses.integers().subspan(first, width(access));
    for (std::int64_t lane = 0; lane < std::ssize(addresses); ++lane) {
      if (addresses[lane] < 0 || addresses[lane] >= std::ssize(writers_)) return false;
      Writer& writer = writers_[addresses[lane]];
      const bool is_own = writer.write == access.after && writer.turn == turn;
      if (access.kind != AccessKind::set && writer.write < 0) {
        access.sources[first + lane] = {LaggedSource::outside};
      } else if (access.kind != AccessKind::set) {
        if (turn - writer.turn > longest_lag || is_own) return false;
        access.sources[first + lane] = {writer.write, static_cast<int>(turn - writer.turn),
                                        writer.lane};
      }
      if (access.kind != AccessKind::read) writer = {access.after, turn, lane};
    }
    return true;
  }

  // What the first steps read from the first array becomes the start of the carries that the later
  // ones read, so that no step has to choose between the two.
  bool settle(EntryAccess& access) {
    constexpr std::size_t most_sources = 8;
    const auto addresses = access.addresses.integers();
    for (std::int64_t turn = 0; turn < std::min<std::int64_t>(steps_, longest_lag); ++turn) {
      for (std::int64_t lane = 0; lane < width(access); ++lane) {
        const LaggedSource usual = access.sources[place(access, steps_ - 1) + lane];
        const std::int64_t at = place(access, turn) + lane;
        if (access.sources[at].producer != LaggedSource::outside || usual.lag <= turn) continue;
        std::vector<std::int64_t>& lanes =
            array_.before[{usual.producer, static_cast<int>(usual.lag - turn)}];
        lanes.resize(width(*writes_[usual.producer]), -1);
        if (lanes[usual.lane] < 0) lanes[usual.lane] = addresses[at];
        if (lanes[usual.lane] == addresses[at]) access.sources[at] = usual;
      }
    }
    std::set<std::pair<int, int>> kinds;
    for (const LaggedSource& source : access.sources) kinds.emplace(source.producer, source.lag);
    return kinds.size() <= std::max<std::size_t>(most_sources, width(access) + 1);
  }

  StoredArray& array_;
  std::int64_t steps_;
  bool reverse_;
  std::vector<Writer> writers_;  // by address
  std::vector<EntryAccess*> writes_;
  std::vector<EntryAccess*> order_;  // each read before the write that follows its version
};

}  // namespace

bool numbers_the_rows(const Array& numbers, const Shape& shape) {
  return numbers.is_concrete() && numbers.dtype() == DType::i64 &&
         numbers.shape() == shape.first(1) + Shape().padded(shape.rank() - 1) &&
         all(reshape(numbers, {-1}) == arange(shape[0])).item<bool>();
}

std::optional<StoredArray> as_stored_array(const Call& scan, std::size_t carry) {
  const LoopLayout layout(scan.op, scan.attributes);
  if (scan[carry].size() < shortest_forwarded_array || layout.length < 2) return std::nullopt;
  std::optional<std::vector<EntryAccess>> accesses = AccessFinder(scan, carry).run();
  if (!accesses) return std::nullopt;
  StoredArray array{std::move(*accesses)};
  array.only_sums = std::ranges::all_of(
      array.accesses, [](const EntryAccess& access) { return access.kind == AccessKind::add; });
  if (!array.only_sums && !StoreTracer(array, scan[carry].size(), layout).run())
    return std::nullopt;
  return array;
}

}  // namespace tracery::detail::inline compiler
