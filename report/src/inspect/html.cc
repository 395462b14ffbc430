// Hands a program's listing to the scripts of assets/, which show it.
#include <tracery/report/inspect_files.h>

#include <nlohmann/json.hpp>

#include "compiler/listing.h"
#include "page/page.h"
#include "support/files.h"

namespace tracery {
namespace detail::inline report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceFrame, function, file, line)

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
                      {"stacks", listing.stacks},
                      {"columns", std::move(columns)}};
  const std::string json = contents.dump(-1, ' ', false, Json::error_handler_t::replace);

  detail::Page page("inspect", options.title.empty() ? "Tracery program" : options.title);
  page.add_data("contents", std::as_bytes(std::span(json)));
  file.write(page.html());
  file.commit();
}

}  // namespace tracery
