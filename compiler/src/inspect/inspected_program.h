// What an Inspection is a handle on: a listing, whose sources are looked up when first needed.
#pragma once

#include <tracery/compiler/inspect.h>

#include <mutex>

#include "compiler/listing.h"
#include "core/program.h"

namespace tracery::detail::inline compiler {

class InspectedProgram {
 public:
  // An origin for each line, or none for a listing that has its sources.
  explicit InspectedProgram(Listing listing, std::vector<Origin> origins = {})
      : listing_(std::move(listing)), origins_(std::move(origins)) {}

  // Their stacks are not to be read before a call of `with_sources`.
  const std::vector<ListingLine>& lines() const { return listing_.lines; }
  const Listing& with_sources();

 private:
  Listing listing_;
  std::vector<Origin> origins_;
  std::once_flag symbolising_;
};

}  // namespace tracery::detail::inline compiler
