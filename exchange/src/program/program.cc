// Saved programs as files and as targets.
#include <tracery/exchange/program.h>

#include "program/format.h"
#include "support/files.h"

namespace tracery {
namespace detail::inline exchange {
namespace {

void check_equations(const ModelProgram& program, Arrays coordinates, Arrays gradient) {
  require_finite_density(program.density, coordinates);
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const OriginScope origin({}, &program.coordinates[i].name);
    require_finite("the gradient", gradient[i]);
  }
}

}  // namespace

WholeProgram read_program_bytes(std::string_view bytes) { return read_program(bytes); }

WholeProgram read_program_file(const std::string& path) {
  const std::string bytes = read_file(path, max_program_bytes);
  try {
    return read_program(bytes);
  } catch (const Error& error) {
    throw Error(text("cannot load the program '", path, "': ", error.what()));
  }
}

std::unique_ptr<Target> compile_saved_program(const ModelProgram& program) {
  return compile_program(program, std::bind_front(check_equations, program));
}

}  // namespace detail::inline exchange

void save_program(const std::string& path, const std::function<void()>& model,
                  const SaveProgramOptions& options) {
  detail::PendingFile file(path);
  detail::WholeProgram program = detail::whole_program_of(model, options.coords);
  program.name = options.model_name;
  file.write(write_program(program));
  file.commit();
}

std::unique_ptr<Target> load_program(const std::string& path) {
  return compile_saved_program(detail::read_program_file(path));
}

}  // namespace tracery
