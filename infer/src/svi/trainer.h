// The ELBO's gradient as machine code, and the steps that climb it.
#pragma once

#include "svi/guides.h"

namespace tracery::detail::inline infer {

// What a function of one draw from the guide is staged to.
struct StagedDraw {
  using Outputs = std::function<Leaves(const GuideDraw&, SviInputs&)>;

  // The guide is empty for an automatic one, which alone may be centred.
  StagedDraw(const std::function<void()>& model, const std::function<void()>& guide,
             const SviOptions& options, const CentredTarget* centred, SviInputs::Data data,
             const Outputs& outputs);

  StageScope stage;
  SviInputs inputs;
  Closure closure;
};

class Trainer {
 public:
  // The options must outlive it.
  Trainer(const std::function<void()>& model, const std::function<void()>& guide,
          const SviOptions& options, const CentredTarget* centred = nullptr);
  ~Trainer();

  // Returns false once the run has converged. A step whose loss or gradient is not finite is left
  // out, and many in a row are an error.
  bool step();

  double loss() const { return loss_; }
  std::int64_t skipped_steps() const { return skipped_; }
  const SviInputs& inputs() const { return elbo_.inputs; }
  std::span<const double> params() const;

 private:
  void fit_to_widths();
  bool estimate();
  void retreat();
  [[noreturn]] void explain_failure() const;

  const SviOptions& options_;
  StagedDraw elbo_;
  Executable executable_;
  struct Climb;
  std::unique_ptr<Climb> climb_;
  SviCall call_;
  mcmc::RandomStream random_;
  double value_ = 0;
  double loss_ = 0;
  std::int64_t skipped_ = 0;
  int skipped_in_a_row_ = 0;
};

}  // namespace tracery::detail::inline infer
