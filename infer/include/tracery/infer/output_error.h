// OutputError: a run has ended well, but one of its files could not be written.
#pragma once

#include <tracery/fit/fit.h>
#include <tracery/support/error.h>

#include <memory>
#include <string>

#pragma GCC visibility push(default)
namespace tracery {

// The run's other files are written by then.
class OutputError : public Error {
 public:
  OutputError(const std::string& message, const Fit& fit)
      : Error(message), fit_(std::make_shared<const Fit>(fit)) {}

  // What the run would have returned.
  const Fit& fit() const { return *fit_; }

 private:
  std::shared_ptr<const Fit> fit_;
};

}  // namespace tracery
#pragma GCC visibility pop
