// Holds back SIGPIPE on this thread for as long as it lives. A pager that quits, or `head`, then
// ends the program only after its files are written.
#pragma once

#include <csignal>

namespace tracery::cli {

class DeferredSigpipe {
 public:
  DeferredSigpipe() {
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  ~DeferredSigpipe() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  DeferredSigpipe(const DeferredSigpipe&) = delete;
  DeferredSigpipe& operator=(const DeferredSigpipe&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace tracery::cli
