// What a long-lived program pays for each of many small fits, in time and in memory that stays.
#include <benchmark/benchmark.h>
#include <malloc.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/continuous.h>
#include <tracery/handlers/primitives.h>
#include <tracery/infer/nuts.h>

namespace tracery {
namespace {

double live_bytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

void fit_new_data(int number) {
  const Array y = rng::normal(rng::key(number), {20});
  nuts([&] { sample("y", Normal(sample("mu", Normal(0, 1)), 1), {.obs = y}); },
       {.chains = 2, .warmup = 200, .draws = 200});
}

void fits_in_a_row(benchmark::State& state) {
  int number = 0;
  while (number < 100) fit_new_data(number++);
  const double before = live_bytes();
  while (state.KeepRunning()) fit_new_data(number++);
  state.counters["bytes_grown"] = live_bytes() - before;
}
BENCHMARK(fits_in_a_row)->Iterations(1000)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tracery
