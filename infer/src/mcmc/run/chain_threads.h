#pragma once

#include <functional>
#include <stop_token>

namespace tracery::mcmc {

// Calls `run` for each chain, on at most `threads` threads (0 is one a processor); a single thread
// is the caller's own. A chain for which it returns false is called again after those that wait.
// The first exception asks the other chains to stop, and is thrown again here once they have.
// So does `given_up`, without an exception.
void for_each_chain(int chains, int threads,
                    const std::function<bool(int chain, const std::stop_token& stop)>& run,
                    const std::stop_token& given_up = {});

}  // namespace tracery::mcmc
