#include "infer/src/mcmc/run/chain_threads.h"

#include <tracery/pytree/error.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

namespace tracery::mcmc {

void for_each_chain(int chains, int threads,
                    const std::function<void(int chain, const std::stop_token& stop)>& run) {
  if (threads == 0) threads = static_cast<int>(std::thread::hardware_concurrency());
  threads = std::clamp(threads, 1, chains);

  std::atomic<std::int64_t> next_chain = 0;
  std::stop_source stop;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (auto chain = next_chain++; chain < chains && !stop.stop_requested();
           chain = next_chain++) {
        run(static_cast<int>(chain), stop.get_token());
      }
    } catch (...) {
      if (stop.request_stop()) failure = std::current_exception();  // true for one caller only
    }
  };

  if (threads == 1) {
    work();
  } else {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    try {
      for (int i = 0; i < threads; ++i) workers.emplace_back(work);
    } catch (const std::system_error& error) {
      stop.request_stop();
      throw Error("nuts: cannot start " + std::to_string(threads) + " threads: " + error.what());
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tracery::mcmc
