#include "io/world.h"

#include <tracery/io/ranks.h>
#include <tracery/model/compile_model.h>

#include <chrono>
#include <cmath>
#include <map>
#include <thread>

#include "infer/journal.h"
#include "infer/run.h"
#include "io/message.h"
#include "model/initial_values.h"

namespace tracery {
namespace detail::inline io {

// Found through the readers' and writers' namespace.
template <class Message>
void fields_of(Message& message, mcmc::Axis& axis) {
  message(axis.direction, axis.variance);
}

template <class Message>
void fields_of(Message& message, mcmc::Tuning& tuning) {
  auto& [centring, shears] = tuning.coordinates;
  message(tuning.step_size, tuning.variances, tuning.axes, centring.numbers, centring.intercepts,
          shears, tuning.two_stage, tuning.trajectories);
}

namespace {

using namespace mcmc;

constexpr std::chrono::milliseconds longest_batch{50};
constexpr std::size_t most_batch_numbers = 1 << 20;

// From rank 0, on channel 0.
struct Order {
  enum class Kind { open, close, leave } kind{};
  int chain = 0;
  std::vector<double> start{};
  ChainLog saved{};  // without its draws
};

// A chain's transitions, from its rank, on its own channel.
struct Batch {
  struct Stop {
    Transition made{};
    std::int64_t transitions = 0;
    double log_density = 0;
    std::uint64_t random_words = 0;
    std::vector<double> position{};
    std::vector<double> changed_position{};
  };

  // One for each transition, before it is learnt from. There is one more for the start, and one
  // after the last of warm-up, with the tuning.
  std::vector<Stop> stops{};
  std::vector<Tuning> tuning{};
  std::string failure{};
  bool is_last = false;
};

template <class Message>
void fields_of(Message& message, Order& order) {
  ChainLog& saved = order.saved;
  std::vector<Tuning> tuning;
  if (saved.tuning) tuning.push_back(*saved.tuning);
  message(order.kind, order.chain, order.start, saved.warmup, saved.warmup_positions, tuning,
          saved.position, saved.changed_position, saved.random_words, saved.totals.transitions);
  if (!saved.tuning && !tuning.empty()) saved.tuning = tuning[0];
}

template <class Message>
void fields_of(Message& message, Batch::Stop& stop) {
  message(stop.made, stop.transitions, stop.log_density, stop.random_words, stop.position,
          stop.changed_position);
}

template <class Message>
void fields_of(Message& message, Batch& batch) {
  message(batch.stops, batch.tuning, batch.failure, batch.is_last);
}

int channel_of(int chain) { return chain / world::size(); }

class RemoteStepper final : public Stepper {
 public:
  RemoteStepper(int chain, std::span<const double> start, const ChainLog& saved)
      : chain_(chain), rank_(chain % world::size()) {
    world::send(rank_, 0,
                to_message(Order{Order::Kind::open, chain, {start.begin(), start.end()}, saved}));
    advance();
  }

  ~RemoteStepper() override {
    try {
      world::send(rank_, 0, to_message(Order{Order::Kind::close, chain_}));
      while (!batch_.is_last) receive();
    } catch (...) {
      world::abort(1);  // or that rank would wait for ever
    }
  }

  std::int64_t transitions() const override { return transitions_; }
  Place place() override {
    const Batch::Stop& stop = batch_.stops[next_ - 1];
    return {stop.position, stop.log_density, stop.random_words, stop.changed_position};
  }
  Transition transition() override { return advance(); }
  void learn(const Transition& /*made*/) override {
    ++transitions_;
    // The end of warm-up is the end of its batch.
    if (!batch_.tuning.empty() && next_ + 1 == batch_.stops.size()) advance();
  }
  Tuning tuning() const override { return batch_.tuning.at(0); }

 private:
  void receive() {
    batch_ = from_message<Batch>(world::receive(rank_, channel_of(chain_)));
    next_ = 0;
  }

  Transition advance() {
    while (next_ == batch_.stops.size()) {
      if (!batch_.failure.empty()) throw Error(batch_.failure);
      receive();
    }
    transitions_ = batch_.stops[next_].transitions;
    return batch_.stops[next_++].made;
  }

  int chain_;
  int rank_;
  Batch batch_;
  std::size_t next_ = 0;
  std::int64_t transitions_ = 0;
};

// Stays one batch ahead of rank 0, since a batch is sent only once that asks for it.
class ChainServer {
 public:
  ChainServer(const Target& target, const NutsOptions& options, int chain)
      : target_(target), options_(options), chain_(chain) {}

  void run(const Order& order, const std::stop_token& closed) {
    try {
      const std::unique_ptr<Evaluator> evaluator = target_.evaluator();
      evaluator->use_threads(threads_of_chain(options_, chain_, world::size()));
      stream(*local_stepper(target_, *evaluator, options_, chain_, order.start, order.saved),
             closed);
    } catch (const std::exception& error) {
      batch_.failure = text("on rank ", world::rank(), ": ", error.what());
    }
    batch_.is_last = true;
    send();
  }

 private:
  void stream(Stepper& stepper, const std::stop_token& closed) {
    const auto note_state = [&] {
      note(stepper, {});
      if (stepper.transitions() >= options_.warmup) batch_.tuning = {stepper.tuning()};
      send();
    };
    note_state();
    const std::int64_t all = std::int64_t{options_.warmup} + options_.draws;
    while (stepper.transitions() < all && !closed.stop_requested()) {
      const Transition made = stepper.transition();
      note(stepper, made);
      stepper.learn(made);
      if (stepper.transitions() == options_.warmup) {
        note_state();
      } else if (std::chrono::steady_clock::now() > due_ ||
                 batch_.stops.size() * target_.dimension() > most_batch_numbers) {
        send();
      }
    }
  }

  void note(Stepper& stepper, const Transition& made) {
    const auto [position, log_density, random_words, changed] = stepper.place();
    batch_.stops.push_back({made,
                            stepper.transitions(),
                            log_density,
                            random_words,
                            {position.begin(), position.end()},
                            {changed.begin(), changed.end()}});
  }

  void send() {
    world::send(0, channel_of(chain_), to_message(batch_));
    batch_ = {};
    due_ = std::chrono::steady_clock::now() + longest_batch;
  }

  const Target& target_;
  const NutsOptions& options_;
  int chain_;
  Batch batch_;
  std::chrono::steady_clock::time_point due_;
};

// At a point of no meaning, and NaN where it is an error.
double sample_of_density(const Target& target) {
  std::vector<double> position(target.dimension());
  for (std::size_t i = 0; i < position.size(); ++i)
    position[i] = std::cos(static_cast<double>(i)) / 3;
  std::vector<double> gradient(position.size());
  try {
    return target.evaluator()->log_density(position, gradient);
  } catch (const Error&) {
    return NAN;
  }
}

}  // namespace

RankHosts::~RankHosts() {
  try {
    for (int rank = 1; rank < world::size(); ++rank)
      world::send(rank, 0, to_message(Order{Order::Kind::leave}));
  } catch (...) {
    world::abort(1);
  }
}

int RankHosts::count() const { return world::size(); }

std::unique_ptr<Stepper> RankHosts::open(int chain, std::span<const double> start,
                                         const ChainLog& saved) {
  return std::make_unique<RemoteStepper>(chain, start, saved);
}

void require_same_run(const Target& target, const NutsOptions& options) {
  if (world::size() == 1) return;
  MessageWriter settings;
  settings(options.seed, options.chains, options.warmup, options.draws, options.thin,
           options.target_accept, options.max_tree_depth, options.adapt, options.auto_geometry,
           std::string(options.kernel ? options.kernel->name() : ""));
  const std::vector<std::string> all_settings = world::gather_everywhere(settings.bytes);
  const std::vector<std::string> densities =
      world::gather_everywhere(to_message(sample_of_density(target)));
  for (int rank = 1; rank < world::size(); ++rank) {
    if (!equal_but_for_rounding(from_message<double>(densities[0]),
                                from_message<double>(densities[rank]))) {
      throw SharedError(text("nuts: rank ", rank, " has another model or other data than rank 0"));
    }
    if (all_settings[rank] != all_settings[0]) {
      throw SharedError(text("nuts: rank ", rank,
                             " has another seed or other options than rank 0; "
                             "for a fit on each rank, call nuts"));
    }
  }
}

void serve_chains(const Target& target, const NutsOptions& options) {
  prepare_chains(target, options);
  std::map<int, std::jthread> chains;
  while (true) {
    const auto order = from_message<Order>(world::receive(0, 0));
    if (order.kind == Order::Kind::leave) return;
    if (order.kind == Order::Kind::close) {
      chains.at(order.chain).request_stop();
      continue;
    }
    chains[order.chain] = std::jthread([&, order](const std::stop_token& closed) {
      ChainServer(target, options, order.chain).run(order, closed);
    });
  }
}

}  // namespace detail::inline io

int this_rank() { return detail::world::place_in_launch().rank; }
int rank_count() { return detail::world::place_in_launch().size; }

std::optional<Fit> nuts_over_ranks(const std::function<void()>& model, const NutsOptions& options) {
  NutsOptions own = options;
  std::unique_ptr<Target> target;
  detail::world::together([&] {
    options.validate();
    own.threads = detail::world::threads(options.threads);
    target = compile_model(model);
  });
  detail::require_same_run(*target, own);
  if (detail::world::rank() > 0) {
    detail::serve_chains(*target, own);
    return std::nullopt;
  }
  detail::RankHosts hosts;
  return mcmc::run_nuts(*target, own, mcmc::find_starts(model, *target, own), nullptr, &hosts);
}

}  // namespace tracery
