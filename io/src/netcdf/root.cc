#include "netcdf/root.h"

#include <absl/strings/str_split.h>

namespace tracery::detail::inline io::netcdf {
namespace {

constexpr const char* format_version = "1";

constexpr const char* version_attribute = "tracery_format_version";
constexpr const char* model_attribute = "model_name";
constexpr const char* stop_attribute = "stop_reason";
constexpr const char* notes_attribute = "tracery_run";

StopReason stop_reason_named(const std::string& name) {
  for (const StopReason reason : {StopReason::completed, StopReason::target_ess,
                                  StopReason::deadline, StopReason::interrupted}) {
    if (name == name_of(reason)) return reason;
  }
  throw Error("'" + name + "' is no reason for a run to stop");
}

RunNotes notes_in(const std::string& lines) {
  RunNotes notes;
  for (const auto line : absl::StrSplit(lines, '\n')) {
    const std::pair<std::string, std::string> note =
        absl::StrSplit(line, absl::MaxSplits(" = ", 1));
    notes.read(note.first, note.second);
  }
  return notes;
}

}  // namespace

Attributes to_attributes(const Root& root) {
  return {{version_attribute, format_version},
          {"inference_library", "tracery"},
          {"inference_library_version", TRACERY_VERSION},
          {model_attribute, root.model_name},
          {stop_attribute, std::string(name_of(root.stop_reason))},
          {notes_attribute, root.notes.lines()}};
}

std::optional<Root> read_root(const Attributes& attributes) {
  if (!attributes.contains(version_attribute)) return {};
  if (const std::string& version = attributes.at(version_attribute); version != format_version) {
    throw Error("it has format version " + version + ", and this Tracery reads version " +
                format_version);
  }
  return Root{.model_name = attribute(attributes, model_attribute, "model"),
              .stop_reason = stop_reason_named(attribute(attributes, stop_attribute, "completed")),
              .notes = notes_in(attribute(attributes, notes_attribute, ""))};
}

}  // namespace tracery::detail::inline io::netcdf
