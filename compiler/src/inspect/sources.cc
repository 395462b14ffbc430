#include "inspect/sources.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "core/origin.h"
#include "inspect/symboliser.h"

namespace tracery::detail::inline compiler {
namespace {

// Enters each frame and each stack into a listing once.
class SourceTable {
 public:
  explicit SourceTable(Listing& listing) : listing_(listing) {}

  int stack_of(const Origin& origin) {
    std::vector<int> frames;
    for (const CallStack* calls = origin.stack.get(); calls != nullptr;
         calls = calls->outer.get()) {
      add_location(frames, calls->location);
      for (const std::uintptr_t address : calls->addresses) {
        const std::vector<int>& found = frames_at(address);
        frames.insert(frames.end(), found.begin(), found.end());
      }
    }
    if (frames.empty()) add_location(frames, origin.location);
    if (frames.empty()) return -1;
    const auto [entry, is_new] = stacks_.emplace(frames, static_cast<int>(stacks_.size()));
    if (is_new) listing_.stacks.push_back(frames);
    return entry->second;
  }

 private:
  int index_of(const SourceFrame& frame) {
    const auto [entry, is_new] = frames_.emplace(std::tie(frame.line, frame.file, frame.function),
                                                 static_cast<int>(frames_.size()));
    if (is_new) listing_.frames.push_back(frame);
    return entry->second;
  }

  void add_location(std::vector<int>& frames, Location location) {
    if (location.file != nullptr) frames.push_back(index_of({"", location.file, location.line}));
  }

  const std::vector<int>& frames_at(std::uintptr_t address) {
    const auto [entry, is_new] = by_address_.try_emplace(address);
    if (is_new) {
      for (const SourceFrame& frame : symboliser_.user_frames(address)) {
        entry->second.push_back(index_of(frame));
      }
    }
    return entry->second;
  }

  Listing& listing_;
  Symboliser symboliser_;
  std::unordered_map<std::uintptr_t, std::vector<int>> by_address_;
  std::map<std::tuple<int, std::string, std::string>, int> frames_;
  std::map<std::vector<int>, int> stacks_;
};

}  // namespace

void add_sources(Listing& listing, std::span<const Origin> origins) {
  SourceTable table(listing);
  for (std::size_t i = 0; i < origins.size(); ++i) {
    listing.lines[i].stack = table.stack_of(origins[i]);
  }
}

std::vector<std::string> short_positions(const std::vector<SourceFrame>& frames) {
  if (frames.empty()) return {};
  std::string_view shared = frames[0].file;
  for (const SourceFrame& frame : frames) {
    shared = {shared.begin(), std::ranges::mismatch(shared, frame.file).in1};
  }
  const std::size_t folders = shared.rfind('/') + 1;
  std::vector<std::string> positions;
  positions.reserve(frames.size());
  for (const SourceFrame& frame : frames) {
    positions.push_back(text(frame.file.substr(folders), ':', frame.line));
  }
  return positions;
}

}  // namespace tracery::detail::inline compiler
