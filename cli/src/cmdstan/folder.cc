// The `cmdstan` command: writes the makefile and the scripts that stand for a CmdStan.
#include <filesystem>
#include <ostream>

#include "cmdstan/parts.h"
#include "support/files.h"

namespace tracery::cli::cmdstan {
namespace {

// A user's words reach the shell only through the environment, and $(value) keeps make from
// expanding them.
constexpr std::string_view makefile_rules = R"make(
MAKEOVERRIDES :=
-include make/local

given := $(foreach name,$(.VARIABLES),$(if $(filter command file,$(origin $(name))),$(name)))
refused := $(filter-out STANCFLAGS STAN_THREADS CMDSTAN_VERSION CURDIR SHELL MAKE% GNUMAKE% .%,$(given))
ifneq ($(refused),)
$(error $(refused) is not supported by Tracery: it compiles no C++, and takes only STANCFLAGS and STAN_THREADS)
endif

unexport STANCFLAGS STAN_THREADS
export TRACERY_STANCFLAGS := $(value STANCFLAGS)
export TRACERY_STAN_THREADS := $(value STAN_THREADS)
export TRACERY_TARGET = $@

.DEFAULT_GOAL := no-model
.SUFFIXES:
.PHONY: no-model help build clean clean-all always

no-model:
	$(error name a Stan program without its extension, as in: make path/to/model)

help:
	@echo 'This folder stands for CmdStan, and runs Tracery. Use: make path/to/model'

build clean clean-all always makefile make/local bin/stanc bin/stansummary bin/diagnose: ;

print-%: always
	@:$(info $* = $(value $*))

%: always
	@bin/build "$$TRACERY_TARGET" "$$TRACERY_STANCFLAGS" "$$TRACERY_STAN_THREADS"
)make";

bool is_own_file(const std::filesystem::path& path) {
  constexpr std::size_t first_lines = 40;
  std::error_code ignored;
  return is_regular_file(symlink_status(path, ignored)) &&
         detail::start_of_file(path, first_lines).find(own_mark) != std::string::npos;
}

void require_room(const std::filesystem::path& folder, const Words& names) {
  std::error_code error;
  if (!exists(folder, error)) return;
  if (!is_directory(folder, error) ||
      !(is_empty(folder, error) || is_own_file(folder / "makefile"))) {
    throw Error("'" + folder.string() +
                "' holds files that tracery cmdstan did not make; name a new or empty folder");
  }
  for (const std::string& name : names) {
    if (!exists(symlink_status(folder / name, error)) || is_own_file(folder / name)) continue;
    throw Error("'" + (folder / name).string() +
                "' was not made by tracery cmdstan; move it away, or name another folder");
  }
}

void make_folder(const std::filesystem::path& root) {
  const Words parts{"stanc", "build", "stansummary", "diagnose"};
  Words scripts;
  for (const std::string& part : parts) scripts.push_back("bin/" + part);
  require_room(root, scripts);

  // First, so that a failure leaves a folder that a second try accepts.
  detail::replace_file(root / "makefile", std::string(own_mark) + "CMDSTAN_VERSION := " +
                                              stan_version() + '\n' + std::string(makefile_rules));
  for (std::size_t i = 0; i < parts.size(); ++i)
    write_script(root / scripts[i], script_for(parts[i]));
  std::error_code error;
  create_directories(root / "make", error);  // where cmdstanr writes make/local
  if (error) detail::fail_on_file("create the folder", root / "make", error);
}

}  // namespace

Command folder_command() {
  const auto folders = std::make_shared<Words>();
  return {"cmdstan",
          "Make a folder that CmdStanPy, cmdstanr and brms accept as CmdStan",
          {paths_flag("DIR", "", "A new or empty folder, or one that this command made", *folders)},
          [folders](const Console& console) {
            if (folders->size() != 1 || folders->front().empty())
              throw UsageError("cmdstan needs one folder");
            make_folder(folders->front());
            console.out << "Made a CmdStan " << stan_version()
                        << " that runs Tracery. To use it, set "
                        << "CMDSTAN to " << printable(detail::target_of(folders->front())) << '\n';
          }};
}

}  // namespace tracery::cli::cmdstan
