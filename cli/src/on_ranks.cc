#include "on_ranks.h"

#include <tracery/io/ranks.h>
#include <tracery/model/compile_model.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ostream>

#include "io/message.h"
#include "io/world.h"
#include "support/system.h"
#include "support/text.h"

namespace tracery::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// With `--flag=value` as two words.
Words separated(const Words& words) {
  Words all;
  for (const std::string& word : words) {
    const std::size_t sign = word.starts_with("--") ? word.find('=') : std::string::npos;
    all.push_back(word.substr(0, sign));
    if (sign != std::string::npos) all.push_back(word.substr(sign + 1));
  }
  return all;
}

// Each rank may have its own number of threads.
Words job_of(const Words& words) {
  std::error_code unknown;
  Words job{detail::os::program_path(), fs::current_path(unknown)};
  for (std::size_t i = 0; i < words.size(); i += words[i] == "--threads" ? 2 : 1) {
    if (words[i] != "--threads") job.push_back(words[i]);
  }
  return job;
}

Words outputs_of(const Words& words) {
  Words flags{"--csv", "--netcdf", "--report", "--checkpoint", "--cpp", "--html", "--pprof"};
  if (std::ranges::count(words, "export") > 0) flags.emplace_back("--program");
  Words paths;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (std::ranges::count(flags, words[i - 1]) == 0) continue;
    std::error_code unknown;
    const fs::path path = fs::weakly_canonical(fs::absolute(words[i], unknown), unknown);
    if (!path.empty()) paths.push_back(path.has_filename() ? path : path.parent_path());
  }
  return paths;
}

}  // namespace

void split_into_jobs(const std::vector<std::string>& words) {
  namespace world = detail::world;
  if (world::size() == 1) return;
  const Words own = separated(words);
  const Words jobs = world::gather_everywhere(detail::to_message(job_of(own)));
  if (std::ranges::count(jobs, jobs[0]) == world::size()) return;

  const Words outputs = world::gather_everywhere(detail::to_message(outputs_of(own)));
  std::map<std::string, int> writers;
  for (int rank = 0; rank < world::size(); ++rank) {
    for (const std::string& path : detail::from_message<Words>(outputs[rank])) {
      const int first = writers.emplace(path, rank).first->second;
      if (jobs[first] == jobs[rank]) continue;
      throw detail::SharedError(detail::text(
          "ranks ", first, " and ", rank,
          " were given different commands, programs or working folders, but both would write '",
          path, "'. Give them the same for one fit, or outputs of their own for a fit each"));
    }
  }
  world::split(static_cast<int>(std::ranges::find(jobs, jobs[world::rank()]) - jobs.begin()));
}

void fit_on_first_rank(const Program& program, const Inputs& inputs, std::ostream& out,
                       const std::function<void(const Program&, const Data&)>& fit) {
  if (inputs.shards_file.empty()) {
    if (detail::world::rank() == 0) fit(program, inputs.load(program, out));
    return;
  }
  if (!program.takes_data) throw UsageError("--shards: this model takes no data");
  Data shared;
  detail::world::together([&] { shared = read_merged(inputs.data_files); });
  const Data rows = read_shard(inputs.shards_file);
  const auto fit_joined = [&](const std::function<void()>& model) {
    out << "The rows of " << inputs.shards_file << " are on "
        << detail::counted(detail::world::size(), "rank") << ".\n";
    Program joined = program;
    joined.compile = [&](const Data&) { return compile_model(model); };
    joined.model = [&](const Data&) { model(); };
    joined.is_sharded = true;
    Data labelled = rows;
    labelled.merge(shared);
    fit(joined, labelled);
  };
  with_shards(program.model, shared, rows, fit_joined, inputs.threads);
}

}  // namespace tracery::cli
