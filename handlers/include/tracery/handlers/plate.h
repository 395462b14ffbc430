// Plates: sets of sites that are independent along one batch axis.
#pragma once

#include <tracery/handlers/handler.h>

#include <optional>
#include <utility>

#pragma GCC visibility push(default)
namespace tracery {

struct PlateOptions {
  // The batch axis, from the end. By default the last one that no plate around it has.
  std::optional<int> dim{};
  // Has this many members, drawn without replacement, and scales their densities up to `size`.
  std::optional<std::int64_t> subsample_size{};
  // Its members are rows that may be spread over MPI ranks, and its size is this rank's share.
  bool sharded = false;
};

// Until the end of its scope, sample sites have an axis of its size.
class Plate final : public Handler {
 public:
  [[nodiscard]] Plate(std::string name, std::int64_t size, const PlateOptions& options = {},
                      Location where = Location::current());

  // Of its members.
  const Array& indices() const { return indices_; }

  void process(Site& site) override;

 private:
  PlateFrame frame_;
  bool sharded_;
  Array indices_;
};

// The rows of `data` that the subsampled plates around it have drawn. Its last `event_rank` axes
// are not batch axes.
Array subsample(const Operand& data, int event_rank = 0);

// What `body()` returns, run inside a plate.
template <class Body>
decltype(auto) plate(std::string name, std::int64_t size, Body&& body,
                     const PlateOptions& options = {}, Location where = Location::current()) {
  const Plate members(std::move(name), size, options, where);
  return std::forward<Body>(body)();
}

}  // namespace tracery
#pragma GCC visibility pop
