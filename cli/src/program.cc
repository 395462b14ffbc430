#include "cli/src/program.h"

#include <new>
#include <ostream>

#include "cli/src/arguments.h"
#include "cli/src/sample_command.h"

namespace tracery::cli {
namespace {

Data load_data(const Program& program, const Arguments& arguments, std::ostream& out) {
  const CliOptions& options = program.options;
  if (!program.takes_data && !arguments.data_files.empty()) {
    throw UsageError("--data: this model takes no data");
  }
  if (arguments.data_files.empty() && options.default_data) {
    if (!options.default_data_note.empty()) out << options.default_data_note << '\n' << std::flush;
    return options.default_data();
  }
  Data data;
  for (const std::string& file : arguments.data_files) data.merge(Data::read(file));
  return data;
}

FrozenDict<Array> load_initial_values(const std::vector<std::string>& files) {
  Data given;
  for (const std::string& file : files) given.merge(Data::read(file));
  FrozenDict<Array> values;
  for (const std::string& name : given.keys()) values.set(name, given[name]);
  return values;
}

void run_command(const Program& program, Arguments arguments, const Console& console) {
  const Data data = load_data(program, arguments, console.out);
  arguments.nuts.init_values = load_initial_values(arguments.init_files);
  run_sample([&] { program.model(data); }, [&] { return program.compile(data); }, arguments,
             console);
}

}  // namespace

int run(const Program& program, const std::vector<std::string>& words, const Console& console) {
  try {
    if (const auto arguments = parse_arguments(words, program.options.description, console.out)) {
      run_command(program, *arguments, console);
    }
    if (!console.out.flush()) throw Error("cannot write to standard output");
    return 0;
  } catch (const UsageError& error) {
    console.err << "error: " << error.what() << "\nRun with --help for the options.\n";
    return 2;
  } catch (const std::bad_alloc&) {
    console.err << "error: out of memory; try fewer --draws or --chains, or a larger --thin\n";
  } catch (const std::exception& error) {
    console.err << "error: " << error.what() << '\n';
  } catch (...) {
    console.err << "error: the model threw something that is not a std::exception\n";
  }
  return 1;
}

}  // namespace tracery::cli
