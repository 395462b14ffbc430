// A program's equations and work by call stack, in pprof's format.
#include <proto/pprof.pb.h>
#include <tracery/report/inspect_files.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "compiler/listing.h"
#include "support/files.h"

namespace tracery {
namespace {

using detail::Listing;
using detail::SourceFrame;

// pprof adds up in 64-bit integers, so the work of all samples together stops here.
constexpr double most_flops = 0x1p62;

class Profile {
 public:
  explicit Profile(const Listing& listing) : listing_(listing) {
    index_of("");
    for (const char* name : {"equations", "flops"}) {
      proto::Pprof::Quantity& quantity = *message_.add_quantities();
      quantity.set_name(index_of(name));
      quantity.set_unit(index_of("count"));
    }
    proto::Pprof::Mapping& mapping = *message_.mutable_mapping();
    mapping.set_id(1);
    mapping.set_name(index_of("staged program"));
    mapping.set_has_functions(true);
    mapping.set_has_files(true);
    mapping.set_has_lines(true);
    for (const SourceFrame& frame : listing.frames) frame_ids_.push_back(location_id(frame));
  }

  void add_sample(int stack, const std::string& op, const std::string& site, std::int64_t equations,
                  std::int64_t flops) {
    proto::Pprof::Sample& sample = *message_.add_samples();
    sample.add_location_ids(location_id({op, "", 0}));
    if (stack >= 0) {
      for (const int frame : listing_.stacks[stack]) sample.add_location_ids(frame_ids_[frame]);
    }
    sample.add_amounts(equations);
    sample.add_amounts(flops);
    if (site.empty()) return;
    proto::Pprof::Label& label = *sample.add_labels();
    label.set_key(index_of("site"));
    label.set_text(index_of(site));
  }

  std::string bytes() const { return message_.SerializeAsString(); }

 private:
  std::int64_t index_of(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) message_.add_strings(text);
    return entry->second;
  }

  std::uint64_t function_id(const SourceFrame& frame) {
    // pprof tells functions apart by name, so one without a name goes by its position.
    const std::int64_t name = index_of(
        frame.function.empty() ? frame.file + ':' + std::to_string(frame.line) : frame.function);
    const std::int64_t file = index_of(frame.file);
    const auto [entry, is_new] = functions_.try_emplace({name, file}, functions_.size() + 1);
    if (is_new) {
      proto::Pprof::Function& function = *message_.add_functions();
      function.set_id(entry->second);
      function.set_name(name);
      function.set_file(file);
    }
    return entry->second;
  }

  std::uint64_t location_id(const SourceFrame& frame) {
    const std::uint64_t function = function_id(frame);
    const auto [entry, is_new] =
        locations_.try_emplace({function, frame.line}, locations_.size() + 1);
    if (is_new) {
      proto::Pprof::Location& location = *message_.add_locations();
      location.set_id(entry->second);
      location.set_mapping_id(message_.mapping().id());
      location.mutable_line()->set_function_id(function);
      location.mutable_line()->set_number(frame.line);
    }
    return entry->second;
  }

  const Listing& listing_;
  proto::Pprof message_;
  std::map<std::string, std::int64_t> strings_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> functions_;
  std::map<std::pair<std::uint64_t, int>, std::uint64_t> locations_;
  std::vector<std::uint64_t> frame_ids_;
};

std::string profile_of(const Listing& listing) {
  struct Amounts {
    std::int64_t equations = 0;
    double flops = 0;
  };
  std::map<std::tuple<int, std::string, std::string>, Amounts> samples;
  for (const detail::ListingLine& line : listing.lines) {
    if (!line.is_equation) continue;
    Amounts& amounts = samples[{line.stack, line.op, line.site}];
    ++amounts.equations;
    amounts.flops += line.flops;
  }
  Profile profile(listing);
  double flops_left = most_flops;
  for (const auto& [place, amounts] : samples) {
    const auto& [stack, op, site] = place;
    const double flops = std::min(amounts.flops, flops_left);
    flops_left -= flops;
    profile.add_sample(stack, op, site, amounts.equations, std::llround(flops));
  }
  return profile.bytes();
}

}  // namespace

void write_pprof(const std::string& path, const Inspection& inspection) {
  detail::PendingFile file(path);
  const std::string bytes = profile_of(detail::listing_of(inspection));
  gzFile packed = gzopen(file.temporary_path().c_str(), "wbe");
  if (packed == nullptr) detail::fail_on_file("write", path);
  const bool is_whole = gzfwrite(bytes.data(), 1, bytes.size(), packed) == bytes.size();
  if (gzclose(packed) != Z_OK || !is_whole) detail::fail_on_file("write", path);
  file.commit();
}

}  // namespace tracery
