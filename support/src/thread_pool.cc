#include "support/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <system_error>

#include <tracery/support/error.h>
#include "support/system.h"
#include "support/text.h"

namespace tracery::detail::inline support {
namespace {

// The next change is usually nearer than a sleeping thread takes to wake.
void wait_while(const std::atomic<unsigned>& value, unsigned old) {
  const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (value == old && std::chrono::steady_clock::now() < patience) std::this_thread::yield();
  value.wait(old);
}

}  // namespace

int threads_or_processors(int threads) { return threads > 0 ? threads : os::usable_processors(); }

void parallel_for(std::int64_t count, std::int64_t run, int threads,
                  const std::function<void(std::int64_t, std::int64_t)>& job) {
  const std::int64_t runs = (count + run - 1) / run;
  std::vector<std::exception_ptr> failures(runs);
  std::atomic<std::int64_t> next = 0;
  const auto serve = [&](int /*member*/) {
    for (std::int64_t own = next++; own < runs; own = next++) {
      try {
        job(own * run, std::min(count, (own + 1) * run));
      } catch (...) {
        failures[own] = std::current_exception();
        next = runs;
      }
    }
  };
  ThreadPool(static_cast<int>(std::min<std::int64_t>(runs, threads_or_processors(threads))), serve)
      .run();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

ThreadPool::ThreadPool(int size, std::function<void(int)> job) : job_(std::move(job)) {
  try {
    for (int member = 1; member < size; ++member)
      helpers_.emplace_back([=, this] { serve(member); });
  } catch (const std::system_error& error) {
    dismiss();
    throw Error(text("cannot start ", size, " threads: ", error.what()));
  }
}

ThreadPool::~ThreadPool() { dismiss(); }

void ThreadPool::dismiss() {
  is_over_ = true;
  ++round_;
  round_.notify_all();
}

void ThreadPool::run() {
  finished_ = 0;
  ++round_;
  round_.notify_all();
  job_(0);
  for (unsigned seen = finished_; seen < helpers_.size(); seen = finished_)
    wait_while(finished_, seen);
}

void ThreadPool::serve(int member) {
  for (unsigned done = 0;; ++done) {
    wait_while(round_, done);
    if (is_over_) return;
    job_(member);
    ++finished_;
    finished_.notify_one();
  }
}

}  // namespace tracery::detail::inline support
