#include "cli/src/on_ranks.h"

#include <tracery/infer/compile_model.h>
#include <tracery/io/ranks.h>

#include <ostream>

#include "infer/src/wording.h"
#include "io/src/ranks/world.h"

namespace tracery::cli {

void fit_on_first_rank(const Program& program, const Inputs& inputs, std::ostream& out,
                       const std::function<void(const Program&, const Data&)>& fit) {
  if (inputs.shards_file.empty()) {
    if (this_rank() == 0) fit(program, inputs.load(program, out));
    return;
  }
  if (!program.takes_data) throw UsageError("--shards: this model takes no data");
  Data shared;
  detail::world::together([&] { shared = read_merged(inputs.data_files); });
  const Data rows = read_shard(inputs.shards_file);
  const auto fit_joined = [&](const std::function<void()>& model) {
    out << "The rows of " << inputs.shards_file << " are on "
        << detail::counted(rank_count(), "rank") << ".\n";
    Program joined = program;
    joined.compile = [&](const Data&) { return compile_model(model); };
    joined.model = [&](const Data&) { model(); };
    joined.is_sharded = true;
    Data labelled = rows;
    labelled.merge(shared);
    fit(joined, labelled);
  };
  with_shards(program.model, shared, rows, fit_joined, inputs.settings.threads);
}

}  // namespace tracery::cli
