// Hands a program's listing to the scripts of assets/, which show it.
#include <tracery/report/inspect_files.h>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "compiler/listing.h"
#include "page/page.h"
#include "support/files.h"
#include "support/system.h"
#include "support/text.h"

namespace tracery {
namespace detail::inline report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceFrame, function, file, line)

namespace {

// None if the file is gone, or has changed since this program was built, so that its lines may have
// moved.
std::vector<std::string> lines_of_source(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr std::int64_t most_bytes = std::int64_t{1} << 24;
  try {
    if (!fs::is_regular_file(path) ||
        fs::last_write_time(path) > fs::last_write_time(os::program_path()))
      return {};
    const std::string bytes = read_file(path, most_bytes);
    return absl::StrSplit(bytes, '\n');
  } catch (const std::exception&) {
    return {};
  }
}

std::vector<std::string> texts_of(const std::vector<SourceFrame>& frames) {
  std::map<std::string, std::vector<std::string>> files;
  std::vector<std::string> texts;
  for (const SourceFrame& frame : frames) {
    if (!files.contains(frame.file)) files[frame.file] = lines_of_source(frame.file);
    const std::vector<std::string>& lines = files[frame.file];
    const bool is_known = frame.line >= 1 && frame.line <= std::ssize(lines);
    texts.push_back(
        is_known ? shortened(std::string(absl::StripAsciiWhitespace(lines[frame.line - 1])), 300)
                 : "");
  }
  return texts;
}

}  // namespace
}  // namespace detail::inline report

void write_html(const std::string& path, const Inspection& inspection,
                const InspectionPageOptions& options) {
  using Json = nlohmann::json;
  using Line = detail::ListingLine;
  detail::PendingFile file(path);
  const detail::Listing& listing = detail::listing_of(inspection);

  // By field, which compresses better than by line.
  Json columns;
  const auto add_column = [&](const char* name, auto field) {
    Json& column = columns[name] = Json::array();
    for (const Line& line : listing.lines) column.push_back(line.*field);
  };
  add_column("text", &Line::text);
  add_column("depth", &Line::depth);
  add_column("isEquation", &Line::is_equation);
  add_column("op", &Line::op);
  add_column("type", &Line::result_type);
  add_column("site", &Line::site);
  add_column("stack", &Line::stack);
  add_column("flops", &Line::flops);
  add_column("inputs", &Line::inputs);
  const Json contents{{"version", TRACERY_VERSION},
                      {"frames", listing.frames},
                      {"sources", options.quotes_source ? detail::texts_of(listing.frames)
                                                        : std::vector<std::string>()},
                      {"stacks", listing.stacks},
                      {"columns", std::move(columns)}};
  const std::string json = contents.dump(-1, ' ', false, Json::error_handler_t::replace);

  detail::Page page("inspect", options.title.empty() ? "Tracery program" : options.title);
  page.add_data("contents", std::as_bytes(std::span(json)));
  file.write(page.html());
  file.commit();
}

}  // namespace tracery
