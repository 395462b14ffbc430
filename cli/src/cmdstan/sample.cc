// The method `sample`. Each chain is a run of its own, so that it may have its own start and
// metric, and makes the same draws whether or not it shares a process.
#include <chrono>
#include <iomanip>

#include "cmdstan/columns.h"
#include "cmdstan/json.h"
#include "cmdstan/parameter_values.h"
#include "fit/draws.h"
#include "fit/statistics.h"
#include "infer/stepper.h"
#include "model/draw_seed.h"
#include "support/text.h"
#include "support/thread_pool.h"

namespace tracery::cli::cmdstan {
namespace {

// The lines that the clients draw their progress bars from.
class IterationLines {
 public:
  IterationLines(const Job& job, int chain, int warmup)
      : job_(job),
        label_(job.arguments().count("num_chains") > 1
                   ? detail::text("Chain [", job.id_of(chain), "] ")
                   : ""),
        refresh_(job.arguments().count("refresh")),
        warmup_(warmup),
        total_(warmup_ + job.arguments().count("num_samples")) {}

  // Holds the last back, which cmdstanr takes for success.
  void reach(std::int64_t done) { print_through(std::min(done, total_ - 1)); }
  void finish(const ChainRecord& record) {
    print_through(total_);
    job_.say(detail::elapsed_time_lines(record, ""));
  }

 private:
  void print_through(std::int64_t last) {
    std::string lines;
    while (refresh_ > 0 && shown_ < last) {
      const bool is_warm = ++shown_ > warmup_;
      const std::int64_t in_phase = is_warm ? shown_ - warmup_ : shown_;
      if (in_phase != 1 && in_phase % refresh_ != 0 && shown_ != total_) continue;
      lines += detail::text(
          label_, "Iteration: ", std::setw(static_cast<int>(std::to_string(total_).size())), shown_,
          " / ", total_, " [", std::setw(3), 100 * shown_ / total_, "%]  ",
          is_warm ? "(Sampling)\n" : "(Warmup)\n");
    }
    if (!lines.empty()) job_.say(lines);
  }

  const Job& job_;
  std::string label_;
  std::int64_t refresh_;
  std::int64_t warmup_;
  std::int64_t total_;
  std::int64_t shown_ = 0;
};

class ChainFile final : public Sink {
 public:
  ChainFile(const Job& job, const Target& target, int chain)
      : csv(job.open_output(chain)),
        is_dense_(job.arguments().text("metric") == "dense_e"),
        keeps_draws_(job.arguments().count("num_samples") > 0) {
    std::vector<detail::NamedColumn> statistics;
    statistics.reserve(detail::draw_stats_members.size());
    for (const auto& member : detail::draw_stats_members)
      statistics.push_back({member.stan_name, statistics.size(), !member.is_real()});
    csv->header(statistics, stan_columns(job.program(), target.variables()),
                detail::values_per_draw(target.variables()));
  }

  void write(const DrawStats& stats, std::span<const double> values) const {
    std::array<double, detail::draw_stats_members.size()> statistics{};
    for (std::size_t i = 0; i < statistics.size(); ++i)
      statistics[i] = detail::draw_stats_members[i].of(stats);
    csv->row(statistics, values);
  }
  void end_warmup(int /*chain*/, const Adaptation& adaptation) override {
    csv->comment(detail::adaptation_comment(adaptation, is_dense_));
  }
  void draw(int /*chain*/, const DrawStats& stats, std::span<const double> values) override {
    if (keeps_draws_) write(stats, values);
  }

  std::unique_ptr<detail::CmdStanCsv> csv;

 private:
  bool is_dense_;
  bool keeps_draws_;
};

// Tracery's warm-up has none of Stan's constants, so naming one asks for Stan's.
Adapt adaptation_for(const Arguments& arguments) {
  const std::string& metric = arguments.text("metric");
  bool is_stans = metric == "unit_e" || !arguments.flag("engaged");
  for (const char* key : {"gamma", "kappa", "t0", "init_buffer", "term_buffer", "window"}) {
    if (!arguments.has(key)) continue;
    if (metric == "dense_e")
      refuse(detail::text(key, " with metric=dense_e"), "its windows adapt only a diagonal");
    is_stans = true;
  }
  if (is_stans) return Adapt::stan;
  if (metric == "dense_e") return Adapt::low_rank;
  return arguments.has("metric") || arguments.has("metric_file") ? Adapt::diag : Adapt::automatic;
}

NutsOptions nuts_options_of(const Arguments& arguments) {
  const Adapt adapt = adaptation_for(arguments);
  return {.chains = 1,
          .warmup = arguments.count("num_warmup"),
          .draws = std::max(arguments.count("num_samples"), 1),
          .thin = arguments.count("thin"),
          .target_accept = arguments.real("delta"),
          .max_tree_depth = arguments.count("max_depth"),
          .adapt = adapt,
          // Whoever chooses a metric means one for the model's own coordinates.
          .auto_geometry = adapt == Adapt::automatic};
}

mcmc::HandTuning hand_tuning_of(const Job& job, const Target& target, int chain) {
  const Arguments& arguments = job.arguments();
  const std::string& metric = arguments.text("metric");
  const auto size = static_cast<std::int64_t>(target.dimension());
  mcmc::HandTuning by_hand{
      .adapts = arguments.flag("engaged"),
      .windows = {arguments.count("init_buffer"), arguments.count("window"),
                  arguments.count("term_buffer")},
      .averaging = {arguments.real("t0"), arguments.real("gamma"), arguments.real("kappa")}};
  if (arguments.has("stepsize")) by_hand.step_size = arguments.real("stepsize");
  if (metric == "unit_e") {
    by_hand.inverse_metric = array(std::vector(size, 1.0));
    by_hand.windows.first = 0;
  }
  if (arguments.text("metric_file").empty()) return by_hand;
  if (metric == "unit_e") throw Error("metric=unit_e takes no metric_file");
  const Data given = Data::read(job.inputs("metric_file", arguments.count("num_chains"))[chain]);
  by_hand.inverse_metric =
      given.at("inv_metric", metric == "dense_e" ? Shape{size, size} : Shape{size});
  return by_hand;
}

void save_metric(const Job& job, int chain, const Adaptation& adaptation) {
  const std::string& metric = job.arguments().text("metric");
  Json inverse = adaptation.inverse_metric;
  for (std::size_t row = 0; metric == "dense_e" && row < inverse.size(); ++row)
    inverse[row] = detail::row_of_inverse_metric(adaptation, row);
  detail::replace_file(
      job.output_path(chain, "_metric.json"),
      text_of_json(
          {{"stepsize", adaptation.step_size}, {"metric_type", metric}, {"inv_metric", inverse}}));
}

void run_nuts_chain(const Job& job, const Target& target, NutsOptions options, int chain,
                    const mcmc::Starts& start) {
  ChainFile file(job, target, chain);
  IterationLines lines(job, chain, options.warmup);
  options.seed = job.seed_of(chain);
  options.sinks = {&file};
  options.progress = [&](const Progress& progress) { lines.reach(progress.done); };
  mcmc::HandTuning by_hand = hand_tuning_of(job, target, chain);
  if (job.arguments().flag("save_warmup"))
    by_hand.warmup_draw = std::bind_front(&ChainFile::write, &file);

  const Fit fit = mcmc::run_nuts(target, options, start, nullptr, nullptr, by_hand);
  const ChainRecord& record = fit.chains()[0];
  file.csv->comment(detail::elapsed_time_lines(record, "# "));
  file.csv->commit();
  if (job.arguments().flag("save_metric")) save_metric(job, chain, record.adaptation);
  job.warn(fit.findings());
  lines.finish(record);
}

void run_fixed_chain(const Job& job, const Target& target, int chain,
                     std::span<const double> position) {
  const auto started = std::chrono::steady_clock::now();
  std::vector<double> values(detail::values_per_draw(target.variables()));
  const std::unique_ptr<detail::CmdStanCsv> csv = job.open_output(chain);
  csv->header(real_columns({"lp__", "accept_stat__"}),
              stan_columns(job.program(), target.variables()), values.size());
  IterationLines lines(job, chain, 0);
  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  const std::uint64_t seed = job.seed_of(chain);
  const std::int64_t draws = job.arguments().whole("num_samples");
  const std::int64_t thin = job.arguments().whole("thin");
  for (std::int64_t draw = 0; draw < draws; draw += thin) {
    detail::record_values(target, *evaluator, {seed, 0, static_cast<std::uint64_t>(draw)}, position,
                          values);
    csv->row(std::array{0.0, 0.0}, values);
    lines.reach(draw + 1);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - started;
  const ChainRecord record{.sampling_seconds = time.count()};
  csv->comment(detail::elapsed_time_lines(record, "# "));
  csv->commit();
  lines.finish(record);
}

}  // namespace

void sample(const Job& job) {
  const Arguments& arguments = job.arguments();
  const bool is_fixed = arguments.text("algorithm") == "fixed_param";
  if (is_fixed && arguments.flag("save_metric"))
    throw Error("fixed_param has no metric for save_metric");
  NutsOptions options = is_fixed ? NutsOptions() : nuts_options_of(arguments);
  const int chains = arguments.count("num_chains");
  // The clients run a process for each chain, and say how many threads each may have.
  const int threads = detail::threads_or_processors(job.threads(chains));
  options.threads = std::max(threads / chains, 1);

  const CompiledModel model(job, {});
  const Target& target = *model.target;
  // A chain that is left to find its own start does better than a uniform one.
  const bool has_starts = is_fixed || arguments.has("init");
  const mcmc::Starts starts = has_starts ? initial_positions(job, model, chains) : mcmc::Starts();
  if (!is_fixed) mcmc::prepare_chains(target, options);
  detail::parallel_for(chains, 1, threads, [&](std::int64_t first, std::int64_t end) {
    for (auto chain = static_cast<int>(first); chain < end; ++chain) {
      if (is_fixed) {
        run_fixed_chain(job, target, chain, starts[chain]);
      } else {
        run_nuts_chain(job, target, options, chain,
                       has_starts ? mcmc::Starts{starts[chain]} : starts);
      }
    }
  });
}

}  // namespace tracery::cli::cmdstan
