#include "passes/reroll/stored_array.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

using AccessKind = EntryAccess::Kind;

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

  std::int64_t place(const EntryAccess& access, std::int64_t turn) const {
    return (reverse_ ? steps_ - 1 - turn : turn) * access.width();
  }

  bool visit(EntryAccess& access, std::int64_t turn) {
    const std::int64_t first = place(access, turn);
    const auto addresses = access.addresses.integers().subspan(first, access.width());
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
      for (std::int64_t lane = 0; lane < access.width(); ++lane) {
        const LaggedSource usual = access.sources[place(access, steps_ - 1) + lane];
        const std::int64_t at = place(access, turn) + lane;
        if (access.sources[at].producer != LaggedSource::outside || usual.lag <= turn) continue;
        std::vector<std::int64_t>& lanes =
            array_.before[{usual.producer, static_cast<int>(usual.lag - turn)}];
        lanes.resize(writes_[usual.producer]->width(), -1);
        if (lanes[usual.lane] < 0) lanes[usual.lane] = addresses[at];
        if (lanes[usual.lane] == addresses[at]) access.sources[at] = usual;
      }
    }
    std::set<std::pair<int, int>> kinds;
    for (const LaggedSource& source : access.sources) kinds.emplace(source.producer, source.lag);
    return kinds.size() <= std::max<std::size_t>(most_sources, access.width() + 1);
  }

  StoredArray& array_;
  std::int64_t steps_;
  bool reverse_;
  std::vector<Writer> writers_;  // by address
  std::vector<EntryAccess*> writes_;
  std::vector<EntryAccess*> order_;  // each read before the write that follows its version
};

}  // namespace

std::optional<StoredArray> as_stored_array(const Call& scan, std::size_t carry) {
  const LoopLayout layout(scan.op, scan.attributes);
  if (scan[carry].size() < shortest_forwarded_array || layout.length < 2) return std::nullopt;
  std::optional<std::vector<EntryAccess>> accesses = find_accesses(scan, carry, KnownSteps(scan));
  if (!accesses) return std::nullopt;
  StoredArray array{std::move(*accesses)};
  array.only_sums = std::ranges::all_of(
      array.accesses, [](const EntryAccess& access) { return access.kind == AccessKind::add; });
  if (!array.only_sums && !StoreTracer(array, scan[carry].size(), layout).run())
    return std::nullopt;
  return array;
}

}  // namespace tracery::detail::inline compiler
