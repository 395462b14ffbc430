#include "core/internal_ops.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "ops/routine.h"

namespace tracery::detail::inline core {
namespace {

// A row of results is a status, and then those of the function.
void call_for_rows(const RoutineSizes& sizes, const double* at, double* out) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): attributes are integers
  auto& function = *reinterpret_cast<ExternalFunction*>(sizes.rows);
  const auto size = static_cast<std::size_t>(sizes.columns);
  const auto count = static_cast<std::size_t>(sizes.inner);
  for (std::int64_t member = 0; member < sizes.batch; ++member, at += size, out += 1 + count) {
    out[0] = 0;
    function.evaluate({at, size}, {out + 1, count});
  }
}

// No exception may pass through machine code. The status is a bad index there, upon which the
// interpreter runs the program again and meets the exception itself.
void evaluate_quietly(const RoutineSizes* sizes, const double* const* operands, double* out) {
  try {
    call_for_rows(*sizes, operands[0], out);
  } catch (...) {
    std::fill_n(out, sizes->batch * (1 + sizes->inner), 1);
  }
}

class ExternalRules final : public Routine {
  Type type(const Call& call) const override {
    return {DType::f64,
            call[0].shape().drop_last(1) + Shape{1 + call.get<attr::External>().results}};
  }
  RoutinePlan plan(const Attributes& attributes, std::span<const Type> in) const override {
    const auto [address, results] = attributes.as<attr::External>();
    return {evaluate_quietly,
            {in[0].shape.drop_last(1).elements(), address, results, in[0].shape.back()}};
  }
  Array evaluate(const Call& call, const Type& type) const override {
    const NewArray result(type);
    call_for_rows(plan(call.attributes, {&type_of(call[0]), 1}).sizes, call[0].reals().data(),
                  reinterpret_cast<double*>(result.words));
    return result.array;
  }
  // `external_results` passes it no derivative.
  Array jvp(const Call&, const Array&, Arrays) const override { return {}; }
  void vjp(const Call&, const Array&, const Cotangent&, Adjoints&) const override {}
};

}  // namespace

const Primitive* external_rules(Op /*op*/) {
  static const ExternalRules external;
  return &external;
}

Array external_results(ExternalFunction& function, const Array& at, std::int64_t count,
                       std::shared_ptr<void> owner) {
  Attributes attributes = attr::External{reinterpret_cast<std::intptr_t>(&function), count};
  attributes.set_owner(std::move(owner));
  const Array all = apply_op(Op::external, {stop_gradient(at)}, attributes);
  return take(reshape(all.slice(1, all.size()), {1, count}), astype(all[0], DType::i64));
}

Array call_external(ExternalFunction& function, const Array& at) {
  const Array results = external_results(function, at, 1 + at.size());
  return apply_op(Op::patch, {false, sum(results.slice(1, results.size()) * at), results[0]});
}

}  // namespace tracery::detail::inline core
