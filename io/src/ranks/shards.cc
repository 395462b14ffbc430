// Rank 0 fits a model in which one factor stands for the sharded plate. For each gradient it sends
// the latents to all ranks, and gets back the sum of their rows' densities and gradients.
#include <tracery/core/ops.h>
#include <tracery/handlers/primitives.h>
#include <tracery/io/ranks.h>
#include <zlib.h>

#include <algorithm>
#include <mutex>

#include "compiler/executable.h"
#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "data/entries.h"
#include "handlers/handling.h"
#include "io/world.h"
#include "model/model_program.h"
#include "model/staged_model.h"
#include "ranks/independent_rows.h"

namespace tracery {
namespace detail::inline io {
namespace {

std::int64_t count_inputs(const ShardPlan& plan) {
  std::int64_t count = 0;
  for (const auto& [name, type] : plan.inputs) count += type.shape.elements();
  return count;
}

// The log density of this rank's rows, as a function of the plan's inputs in one vector.
Closure density_of_rows(const DataModel& model, const Data& data, const ShardPlan& plan) {
  return stage_function(std::vector{Type{DType::f64, {count_inputs(plan)}}}, [&](Arrays in) {
    Values given;
    std::int64_t start = 0;
    for (const auto& [name, type] : plan.inputs) {
      const Array part = in[0].slice(start, start + type.shape.elements());
      given.set(name, astype(reshape(part, type.shape), type.dtype));
      start += part.size();
    }
    const auto rows_alone = [&] {
      const OnProcess hide_the_rest([&](Site& site) {
        if (is_sharded(site) || site.kind == SiteKind::prng_key) return;
        if (given.contains(site.name)) {
          site.supply(given[site.name]);
        } else if (const auto type = open_value(site); type && site.kind == SiteKind::sample) {
          site.supply(zeros(type->shape, type->dtype));
        }
        // What the stand-ins lead to need not be valid.
        if (site.kind == SiteKind::sample) site.mask = false;
        site.stop = true;
      });
      model(data);
    };
    return Leaves{StagedModel(rows_alone, {.method = "A sharded fit", .inside_stage = true})
                      .log_density_at({})};
  });
}

class RowsEverywhere final : public ExternalFunction {
 public:
  RowsEverywhere(const Closure& density, std::int64_t inputs, int threads)
      : gradient_(gradient_program(with_canonical_data(density))),
        call_(gradient_),
        order_(1 + inputs),
        answer_(2 + inputs) {
    call_.use_threads(threads);
    call_.set_argument(0, order_.data() + 1);
    call_.set_result(0, answer_.data() + 1);
    call_.set_result(1, answer_.data() + 2);
  }

  // On rank 0. Chains take turns.
  void evaluate(std::span<const double> at, std::span<double> results) override {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    std::ranges::copy(at, order_.begin() + 1);
    exchange(Order::evaluate);
    if (answer_[0] > 0) {
      try {
        exchange(Order::explain);
      } catch (...) {
        failure_ = std::current_exception();
        throw;
      }
    }
    std::copy(answer_.begin() + 1, answer_.end(), results.begin());
  }

  void dismiss() {
    if (!failure_) exchange(Order::leave);
  }

  // On the other ranks.
  void serve() {
    while (exchange({}) != Order::leave) {
    }
  }

 private:
  enum class Order { evaluate, explain, leave };

  // Rank 0's order counts. The answer starts with the number of ranks that failed.
  Order exchange(Order own) {
    order_[0] = static_cast<int>(own);
    world::broadcast(order_);
    const auto order = static_cast<Order>(static_cast<int>(order_[0]));
    if (order == Order::explain) world::together([&] { call_.run(); });
    if (order != Order::evaluate) return order;
    try {
      answer_[0] = 0;
      call_.run();
    } catch (const std::exception&) {
      answer_[0] = 1;
    }
    world::sum_at_first(answer_);
    return order;
  }

  Executable gradient_;
  Invocation call_;
  std::vector<double> order_, answer_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

// The shapes and the checksums of the entries.
std::string outline_of(Data data) {
  std::string outline;
  for (const auto& [key, entry] : DataAccess::entries(data)) {
    if (!entry.value.has_value()) continue;
    const std::vector<double> numbers = entry.value.to_vector();
    outline += text(key, entry.value.shape(),
                    crc32_z(0, reinterpret_cast<const Bytef*>(numbers.data()),
                            numbers.size() * sizeof(double)));
  }
  return outline;
}

// The model runs on one row, whose sites are hidden.
void run_joined(const DataModel& model, const Data& one_row, const ShardPlan& plan,
                RowsEverywhere& rows) {
  Leaves inputs{zeros({0})};
  {
    const OnProcess hide_rows([](Site& site) {
      if (!is_sharded(site) || site.kind == SiteKind::prng_key) return;
      if (const auto type = open_value(site)) site.supply(zeros(type->shape, type->dtype));
      site.stop = true;
    });
    const Trace sites = trace([&] { model(one_row); });
    for (const auto& [name, type] : plan.inputs) {
      inputs.push_back(reshape(sites[name].value, {type.shape.elements()}));
    }
  }
  factor(plan.plate, call_external(rows, concatenate(inputs)));
}

}  // namespace
}  // namespace detail::inline io

void with_shards(const std::function<void(const Data&)>& model, const Data& shared,
                 const Data& rows,
                 const std::function<void(const std::function<void()>& model)>& fit, int threads) {
  using namespace detail;
  ShardPlan plan;
  Data one_row;
  std::unique_ptr<RowsEverywhere> everywhere;
  world::together([&] {
    plan = plan_shards(model, shared, rows);
    one_row = with_columns(shared, rows, [](const Array& column) {
      return column.slice(0, std::min<std::int64_t>(1, column.shape()[0]));
    });
    const Data own = with_columns(shared, rows, std::identity());
    everywhere = std::make_unique<RowsEverywhere>(density_of_rows(model, own, plan),
                                                  count_inputs(plan), world::threads(threads));
  });
  std::string layout = world::size() > 1 ? outline_of(shared) : "";
  for (const auto& [name, type] : plan.inputs) layout += text(name, type);
  if (std::ranges::count(world::gather_everywhere(layout), layout) != world::size()) {
    throw SharedError("the ranks have different latents or different shared data");
  }
  if (world::rank() > 0) return everywhere->serve();
  try {
    fit([&] { run_joined(model, one_row, plan, *everywhere); });
  } catch (...) {
    everywhere->dismiss();
    throw;
  }
  everywhere->dismiss();
}

}  // namespace tracery
