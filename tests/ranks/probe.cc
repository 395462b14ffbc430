// A model's program for the tests with real ranks.
//   ranks_probe gradient FILE  prints each rank's rows, and the sharded gradient's relative error
//   ranks_probe chains         prints whether nuts_over_ranks gives the draws of nuts
//   ranks_probe COMMAND ...    the usual command line
// With PROBE_FAULT, rank 1 fails: "staging", "sampling", "other-data", or "kill" once the file
// `saved` has grown.
#include <tracery/tracery.h>

#include <csignal>
#include <filesystem>
#include <iostream>
#include <thread>

namespace {

using namespace tracery;

bool has_fault(const std::string& kind) {
  const char* fault = std::getenv("PROBE_FAULT");
  return fault != nullptr && fault == kind && this_rank() == 1;
}

void model(const Data& data) {
  if (has_fault("staging")) throw Error("this rank has no model");
  const Array slope = sample("slope", Normal(has_fault("other-data") ? 1 : 0, 2));
  const Array alpha = plate("group", std::ssize(data.labels("group")),
                            [] { return sample("alpha", Normal(0, 2)); });
  deterministic("new_slope", Normal(slope, 1).sample(prng_key()));
  const Plate rows("row", data["y"].size(), {.sharded = true});
  // Near the posterior, but not at most starts.
  const Array shift = has_fault("sampling") ? 99 * astype(abs(slope - 0.8) < 0.05, DType::i64) : 0;
  sample("y", Bernoulli::logits(alpha[data["group"] + shift] + slope * data["x"]),
         {.obs = data["y"]});
}

Array figures_of(const std::function<void()>& fitted) {
  const auto target = compile_model(fitted);
  const Array at = linspace(-1, 1, target->dimension());
  std::vector<double> figures(1 + target->dimension());
  figures[0] = target->evaluator()->log_density(at.reals(), std::span(figures).subspan(1));
  return array(figures);
}

void compare_gradients(const std::string& path) {
  const Data rows = read_shard(path);
  std::cout << "rows " + std::to_string(rows["y"].size()) + "\n" << std::flush;
  with_shards(model, {}, rows, [&](const std::function<void()>& joined) {
    const Array whole = figures_of([&] { model(Data::read(path)); });
    std::cout << "error " << max(abs(figures_of(joined) / whole - 1)).item() << '\n';
  });
}

void compare_chains() {
  const auto funnel = [] { sample("x", Normal(0, sample("scale", LogNormal())).expand({3})); };
  const NutsOptions options{.chains = 5, .draws = 100'000, .target_ess = 300};
  if (const std::optional<Fit> fit = nuts_over_ranks(funnel, options)) {
    std::cout << name_of(fit->stop_reason())
              << ((*fit)["x"].to_vector() == nuts(funnel, options)["x"].to_vector() ? " same\n"
                                                                                    : " other\n");
  }
}

void die_once_saved() {
  constexpr std::uintmax_t past_its_head = 20'000;
  std::error_code absent;
  while (std::filesystem::file_size("saved", absent) < past_its_head || absent) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  std::raise(SIGKILL);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (has_fault("kill")) std::thread(die_once_saved).detach();
  if (mode == "gradient") {
    compare_gradients(argv[2]);
  } else if (mode == "chains") {
    compare_chains();
  } else {
    return run_cli(model, argc, argv);
  }
}
