#include <absl/strings/match.h>
#include <dlfcn.h>
#include <sys/stat.h>
#include <tracery/exchange/shared_model.h>

#include <filesystem>
#include <map>
#include <mutex>

#include "exchange/model_source.h"
#include "source/recorded_sites.h"
#include "support/files.h"

namespace tracery::detail::inline exchange {
namespace {

// An object stays loaded, since programs and messages point into it. The loader would answer a path
// that it knows with the old object, so a file that was built anew gets a new spelling of its path.
void* open_object(const std::string& path) {
  static std::mutex mutex;
  static std::map<std::pair<dev_t, ino_t>, void*> loaded;
  static std::map<std::filesystem::path, std::string> spellings;
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) fail_on_file("read", path);
  const std::scoped_lock lock(mutex);
  void*& object = loaded[{file.st_dev, file.st_ino}];
  if (object != nullptr) return object;
  const std::filesystem::path whole = std::filesystem::canonical(path);
  std::string& steps = spellings[whole];
  object = dlopen((whole.parent_path() / steps / whole.filename()).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (object == nullptr) throw Error(text("cannot load the model '", path, "': ", dlerror()));
  steps += "./";
  return object;
}

ModelSource load_shared_object(const std::string& path) {
  const auto entry =
      reinterpret_cast<const SharedModel* (*)()>(dlsym(open_object(path), "tracery_shared_model"));
  if (entry == nullptr) {
    throw Error(
        text("'", path, "' has no model. Its source needs the line TRACERY_EXPORT_MODEL(NAME);"));
  }
  const SharedModel& shared = *entry();
  if (shared.library != this_library()) {
    throw Error(text("'", path,
                     "' is linked to another release or copy of Tracery than this program is. ",
                     "Build it again, against the shared library of Tracery " TRACERY_VERSION));
  }
  return {shared.name, shared.model, shared.takes_data};
}

}  // namespace

const void* this_library() {
  static const char anchor = 0;
  return &anchor;
}

ModelSource source_of(WholeProgram program) {
  const auto saved = std::make_shared<const WholeProgram>(std::move(program));
  return {saved->name, [saved](const Data&) { recorded_sites(*saved); }, false, saved};
}

ModelSource load_model_file(const std::string& path, const StanOptions& stan) {
  if (absl::EndsWithIgnoreCase(path, ".stan")) {
    const StanModel model = StanModel::read(path, stan);
    return {model.name(), model};
  }
  return path.ends_with(".so") ? load_shared_object(path) : source_of(read_program_file(path));
}

}  // namespace tracery::detail::inline exchange
