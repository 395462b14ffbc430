// Writes and reads the messages of checkpoint.proto.
#pragma once

#include <tracery/infer/nuts.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "infer/journal.h"

namespace tracery::detail::inline io {

std::string run_record(const Target& target, const NutsOptions& options,
                       std::span<const double> start, double log_density);
std::string save_record(int chain, const mcmc::ChainLog& news);

// The log of each chain. Throws an Error that starts with "it" if the records are of another run,
// or make no sense. No number in them sizes an allocation.
std::vector<mcmc::ChainLog> read_records(std::span<const std::string_view> records,
                                         const Target& target, const NutsOptions& options);

}  // namespace tracery::detail::inline io
