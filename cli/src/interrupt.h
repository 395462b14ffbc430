// Turns Ctrl-C into a request to stop, for as long as it lives. A second one ends the process.
#pragma once

#include <semaphore.h>

#include <chrono>
#include <csignal>
#include <stop_token>
#include <thread>

namespace tracery::cli {

class Interrupt {
 public:
  Interrupt() {
    sigaction(SIGINT, nullptr, &before_);
    if (before_.sa_handler == SIG_IGN) return;  // as a shell arranges for a job in the background
    sem_init(&wake, 0, 0);
    watcher_ = std::jthread([this](const std::stop_token& ending) { watch(ending); });
    struct sigaction action{};
    action.sa_handler = [](int) { sem_post(&wake); };
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
  }

  ~Interrupt() {
    if (!watcher_.joinable()) return;
    watcher_.request_stop();
    sem_post(&wake);
    watcher_.join();
    sigaction(SIGINT, &before_, nullptr);
  }

  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;

  std::stop_token token() const { return source_.get_token(); }

 private:
  // A signal handler may post a semaphore, but not request a stop.
  void watch(const std::stop_token& ending) {
    while (sem_wait(&wake) != 0) {
    }
    if (ending.stop_requested()) return;
    source_.request_stop();
    // `timeout` sends its signal twice, to the process and to its group, which must count as once.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::signal(SIGINT, SIG_DFL);
  }

  static inline sem_t wake;
  struct sigaction before_{};
  std::stop_source source_;
  std::jthread watcher_;
};

}  // namespace tracery::cli
