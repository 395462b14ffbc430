// Threads that wait to run one job together, many times a second.
#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace tracery::detail::inline support {

// `threads` itself or, for 0, the processors that this process may use.
int threads_or_processors(int threads);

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
