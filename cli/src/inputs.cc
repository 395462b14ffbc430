#include "inputs.h"

#include <ostream>

namespace tracery::cli {

void Inputs::validate() const {
  if (threads < 0) throw Error(detail::text("threads must be at least 0, but is ", threads));
}

Flags Inputs::flags() {
  return {
      paths_flag("--data", "FILE", "A CSV table, or a JSON, R or .npy file; may repeat",
                 data_files),
      number_flag("--seed", "N", "Random seed", *this, &Inputs::seed),
      number_flag("--threads", "N", "Threads, or 0 for as many as help", *this, &Inputs::threads)};
}

Flags Inputs::flags_for_fitting() {
  Flags all = flags();
  all.insert(all.begin() + 1, path_flag("--shards", "FILE",
                                        "A CSV table whose rows MPI ranks share out", shards_file));
  return all;
}

Data Inputs::load(const Program& program, std::ostream& out) const {
  const CliOptions& options = program.options;
  if (!program.takes_data && !data_files.empty()) {
    throw UsageError(program.saved ? "--data: a saved program holds its data, and takes no other"
                                   : "--data: this model takes no data");
  }
  if (!data_files.empty() || !options.default_data) return read_merged(data_files);
  if (!options.default_data_note.empty()) out << options.default_data_note << '\n' << std::flush;
  return options.default_data();
}

Data read_merged(const std::vector<std::string>& files) {
  Data data;
  for (const std::string& file : files) data.merge(Data::read(file));
  return data;
}

Values read_values(const std::vector<std::string>& files) {
  const Data given = read_merged(files);
  Values values;
  for (const std::string& name : given.keys()) values.set(name, given[name]);
  return values;
}

}  // namespace tracery::cli
