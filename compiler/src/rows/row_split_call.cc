#include "rows/row_split_call.h"

#include <algorithm>
#include <exception>

#include "core/internal_ops.h"
#include "core/storage.h"
#include "support/thread_pool.h"

namespace tracery::detail::inline compiler {

class RowSplitCall::Blocks {
 public:
  Blocks(RowSplitCall& call, const RowSplit::Part& part)
      : call_(call),
        part_(part),
        rows_(call.split_.rows),
        blocks_((rows_ + part.block - 1) / part.block),
        first_total_(part.outputs.size() - part.totals.size()) {
    constexpr std::int64_t most_runs = 128;
    constexpr std::int64_t most_words = 1 << 22;
    constexpr std::int64_t cache_line = 8;
    for (std::size_t k = 0; k < part.totals.size(); ++k)
      starts_.push_back(starts_.back() + type_of_total(k).shape.elements());
    stride_ = starts_.back() + cache_line;
    runs_ = std::min(blocks_, std::clamp<std::int64_t>(most_words / stride_, 2, most_runs));
    totals_ = allocate_words(runs_ * stride_);
    failures_.resize(runs_);
    use_threads(1);
  }

  void use_threads(int count) {
    pool_.reset();
    members_.clear();
    while (std::ssize(members_) < std::min<std::int64_t>(count, runs_))
      members_.emplace_back(part_, stride_);
    pool_.emplace(static_cast<int>(members_.size()),
                  [this](int member) { take_runs(members_[member]); });
  }

  void run() {
    next_run_ = 0;
    if (pool_) pool_->run();
    if (const auto first =
            std::ranges::find_if(failures_, [](const auto& failure) { return failure != nullptr; });
        first != failures_.end()) {
      const std::exception_ptr failure = std::move(*first);
      std::ranges::fill(failures_, nullptr);
      std::rethrow_exception(failure);
    }
    for (std::int64_t run = 1; run < runs_; ++run) combine(totals_.get(), &totals_[run * stride_]);
    for (std::size_t k = 0; k < part_.totals.size(); ++k)
      call_.values_[part_.outputs[first_total_ + k]] = &totals_[starts_[k]];
  }

 private:
  struct Member {
    Member(const RowSplit::Part& part, std::int64_t words)
        : whole(part.executable), totals(allocate_words(words)) {
      if (part.for_the_rest) rest.emplace(*part.for_the_rest);
    }

    Invocation whole;
    std::optional<Invocation> rest;
    std::unique_ptr<Word[]> totals;  // of one block
  };

  const Type& type_at(ValueId id) const { return call_.split_.closure.program->types[id]; }
  const Type& type_of_total(std::size_t k) const {
    return type_at(part_.outputs[first_total_ + k]);
  }

  std::int64_t offset_of(ValueId id, std::int64_t block) const {
    return block * part_.block * call_.split_.row_words[id];
  }

  void combine(Word* totals, const Word* terms) const {
    constexpr std::array<std::int64_t, 2> strides{1, 1};
    for (std::size_t k = 0; k < part_.totals.size(); ++k) {
      const std::array<const Word*, 2> operands{totals + starts_[k], terms + starts_[k]};
      row_kernel(part_.totals[k], type_of_total(k).dtype)(
          starts_[k + 1] - starts_[k], totals + starts_[k], operands.data(), strides.data());
    }
  }

  void run_block(Member& member, std::int64_t block, Word* totals) const {
    Invocation& code = member.rest && block + 1 == blocks_ ? *member.rest : member.whole;
    for (std::size_t i = 0; i < part_.inputs.size(); ++i) {
      code.set_argument(i, call_.values_[part_.inputs[i]] + offset_of(part_.inputs[i], block));
    }
    for (std::size_t i = 0; i < part_.outputs.size(); ++i) {
      const ValueId id = part_.outputs[i];
      code.set_result(i, i < first_total_ ? call_.memory_[id].get() + offset_of(id, block)
                                          : totals + starts_[i - first_total_]);
    }
    code.run();
  }

  void take_runs(Member& member) {
    for (std::int64_t run = next_run_++; run < runs_; run = next_run_++) {
      Word* totals = &totals_[run * stride_];
      const std::int64_t first = blocks_ * run / runs_;
      try {
        run_block(member, first, totals);
        for (std::int64_t block = first + 1; block < blocks_ * (run + 1) / runs_; ++block) {
          run_block(member, block, member.totals.get());
          combine(totals, member.totals.get());
        }
      } catch (...) {
        failures_[run] = std::current_exception();
      }
    }
  }

  RowSplitCall& call_;
  const RowSplit::Part& part_;
  std::int64_t rows_;
  std::int64_t blocks_;
  std::size_t first_total_;              // among the outputs
  std::vector<std::int64_t> starts_{0};  // of each total, and their end
  std::int64_t stride_ = 0;              // from one run's totals to the next's
  std::int64_t runs_ = 0;
  std::unique_ptr<Word[]> totals_;
  std::vector<std::exception_ptr> failures_;
  std::atomic<std::int64_t> next_run_ = 0;
  std::vector<Member> members_;
  std::optional<ThreadPool> pool_;
};

// One or the other.
struct RowSplitCall::Step {
  std::unique_ptr<Invocation> whole;
  std::unique_ptr<Blocks> blocks;
};

RowSplitCall::RowSplitCall(const RowSplit& split)
    : split_(split), memory_(split.data.size()), values_(split.data.size()) {
  for (std::size_t id = 0; id < values_.size(); ++id) {
    if (split.data[id].has_value()) values_[id] = packed_words(split.data[id]);
  }
  for (const RowSplit::Part& part : split.parts) {
    for (const ValueId id :
         std::span(part.outputs).first(part.outputs.size() - part.totals.size())) {
      memory_[id] = allocate_words(split.closure.program->types[id].shape.elements());
      values_[id] = memory_[id].get();
    }
    steps_.push_back(part.block > 0 ? Step{nullptr, std::make_unique<Blocks>(*this, part)}
                                    : Step{std::make_unique<Invocation>(part.executable), nullptr});
  }
}

RowSplitCall::~RowSplitCall() = default;

void RowSplitCall::use_threads(int count) {
  for (const auto& [whole, blocks] : steps_)
    whole ? whole->use_threads(count) : blocks->use_threads(count);
}

std::int64_t RowSplitCall::run(const void* const* arguments, void* const* results, void* self) {
  RowSplitCall& call = *static_cast<RowSplitCall*>(self);
  const Program& program = *call.split_.closure.program;
  for (std::size_t i = 0; i < program.inputs.size() - call.split_.closure.captures.size(); ++i) {
    call.values_[program.inputs[i]] = static_cast<const Word*>(arguments[i]);
  }
  for (std::size_t k = 0; k < call.steps_.size(); ++k) {
    const auto& [whole, blocks] = call.steps_[k];
    if (blocks) {
      blocks->run();
      continue;
    }
    const RowSplit::Part& part = call.split_.parts[k];
    for (std::size_t i = 0; i < part.inputs.size(); ++i)
      whole->set_argument(i, call.values_[part.inputs[i]]);
    for (std::size_t i = 0; i < part.outputs.size(); ++i)
      whole->set_result(i, call.memory_[part.outputs[i]].get());
    for (std::size_t i = 0; k + 1 == call.steps_.size() && i < program.outputs.size(); ++i)
      whole->set_result(i, results[i]);
    whole->run();
  }
  return 0;
}

}  // namespace tracery::detail::inline compiler
