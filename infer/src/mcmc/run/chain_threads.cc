#include "mcmc/run/chain_threads.h"

#include <tracery/support/error.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "support/thread_pool.h"

namespace tracery::mcmc {
namespace {

// A chain that waits for its next turn holds its scratch memory, so only so many are begun.
constexpr int most_taking_turns = 16;

}  // namespace

void for_each_chain(int chains, int threads,
                    const std::function<bool(int chain, const std::stop_token& stop)>& run,
                    const std::stop_token& given_up) {
  threads = std::min(detail::threads_or_processors(threads), chains);

  std::mutex mutex;
  std::deque<int> waiting;
  int admitted = 0;
  while (admitted < std::min(chains, std::max(threads, most_taking_turns))) {
    waiting.push_back(admitted++);
  }
  std::stop_source stop;
  const std::stop_callback pass_on(given_up, [&] { stop.request_stop(); });
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      std::unique_lock lock(mutex);
      while (!waiting.empty() && !stop.stop_requested()) {
        const int chain = waiting.front();
        waiting.pop_front();
        lock.unlock();
        const bool is_done = run(chain, stop.get_token());
        lock.lock();
        if (!is_done) {
          waiting.push_back(chain);
        } else if (admitted < chains) {
          waiting.push_back(admitted++);
        }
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
