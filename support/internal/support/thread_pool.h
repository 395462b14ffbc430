// Threads that wait to run one job together, many times a second.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace tracery::detail::inline support {

// `threads` itself or, for 0, the processors that this process may use.
int threads_or_processors(int threads);

// Calls `job(begin, end)` for runs of at most `run` numbers that cover those below `count`, on up
// to so many threads, or for 0 on all. Throws what the first run to fail has thrown.
void parallel_for(std::int64_t count, std::int64_t run, int threads,
                  const std::function<void(std::int64_t, std::int64_t)>& job);

class ThreadPool {
 public:
  // The job must not throw. Member 0 is whoever calls `run`.
  ThreadPool(int size, std::function<void(int member)> job);
  ~ThreadPool();

  // Returns when all members have done the job.
  void run();

 private:
  void serve(int member);
  void dismiss();

  std::function<void(int)> job_;
  std::atomic<unsigned> round_ = 0;
  std::atomic<unsigned> finished_ = 0;
  bool is_over_ = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace tracery::detail::inline support
