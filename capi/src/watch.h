// A method runs on a thread of its own, so that the caller's is free to hear of it and to stop it.
// Languages such as R allow calls on no other.
#pragma once

#include <tracery/c_api.h>
#include <tracery/infer/nuts.h>

#include <chrono>
#include <future>
#include <mutex>
#include <stop_token>
#include <vector>

namespace tracery::detail::inline capi {

class Watch {
 public:
  Watch(tracery_callback callback, void* user_data) : callback_(callback), user_data_(user_data) {}

  std::stop_token stop_token() const { return stop_.get_token(); }

  void follow(NutsOptions& options) {
    if (callback_ == nullptr) return;
    chains_.assign(options.chains, {0, std::int64_t{options.warmup} + options.draws, 0, true});
    options.progress = [this](const Progress& now) {
      const std::scoped_lock lock(mutex_);
      chains_[now.chain] = {now.done, now.total, now.divergences, now.warming_up};
    };
  }

  Fit run(const std::function<Fit()>& method) {
    if (callback_ == nullptr) return method();
    std::future<Fit> fit = std::async(std::launch::async, method);
    for (bool is_over = false; !is_over;) {
      is_over = fit.wait_for(std::chrono::milliseconds(100)) == std::future_status::ready;
      std::unique_lock lock(mutex_);
      const std::vector<tracery_progress> chains = chains_;
      lock.unlock();
      if (callback_(chains.data(), static_cast<int>(chains.size()), user_data_))
        stop_.request_stop();
    }
    return fit.get();
  }

 private:
  tracery_callback callback_;
  void* user_data_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::vector<tracery_progress> chains_;
};

}  // namespace tracery::detail::inline capi
