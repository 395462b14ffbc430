#include "sites/loaded_program.h"

#include <algorithm>

#include "core/origin.h"
#include "data/entries.h"

namespace tracery::detail::inline stan {
namespace {

// As it is declared, and as the data have it.
std::pair<Array, Array> read_variable(const Data& data, const Domain& domain) {
  const std::string& name = domain.name;
  const DType dtype = dtype_for(domain.element);
  if (domain.shape.elements() == 0 && !data.contains(name)) return {zeros(domain.shape, dtype), 0};
  const Array given = data[name];
  // R cannot tell a scalar from a vector of one.
  const bool fits = given.shape() == domain.shape ||
                    (given.size() <= 1 && given.size() == domain.shape.elements());
  if (!fits) {
    const auto size_of = [](const Shape& shape) {
      return shape.empty() ? "a scalar" : text("of size ", shape);
    };
    fail("'", name, "' is declared to be ", size_of(domain.shape), ", but in the data it is ",
         size_of(given.shape()));
  }
  Array value = reshape(given, domain.shape);
  if (DataAccess::is_text(data, name)) value = value + 1;  // Stan counts categories from 1
  if (dtype == DType::i64 && value.is_concrete()) {
    const Array wrong = reshape(floor(value) != value || abs(value + 0.5) > INT32_MAX + 0.5, {-1});
    if (!known_false(wrong)) {
      const auto first = argmax(wrong).item<std::int64_t>();
      fail(entry_name(name, domain.shape, first), " is ", reshape(value, {-1})[first],
           ", but it is declared as an int");
    }
  }
  return {astype(value, dtype), given};
}

}  // namespace

std::shared_ptr<const SitePlan> LoadedProgram::plan_for(const Data& data) const {
  Interpreter interpreter(Bindings(tree.slots), options);
  Leaves given;
  const auto check = [&](const Domain& domain, int slot) {
    domain.contains(interpreter.globals()[slot].array());
  };
  for_each_leaf(interpreter, tree[BlockName::data], [&](const Domain& domain, int slot) {
    const auto [value, original] = read_variable(data, domain);
    interpreter.bind(slot, value);
    given.push_back(original);
    check(domain, slot);
  });

  const std::scoped_lock lock(mutex_);
  if (last_plan_ && std::ranges::equal(given, last_data_, identical)) return last_plan_;
  interpreter.use_key(rng::key(static_cast<std::int64_t>(options.seed)));
  for (const Stmt& stmt : tree[BlockName::transformed_data]) interpreter.execute(stmt);
  for_each_leaf(interpreter, tree[BlockName::transformed_data], check);
  auto plan =
      std::make_shared<const SitePlan>(plan_sites(tree, std::move(interpreter.globals()), options));
  if (all_concrete(given)) {
    last_data_ = given;
    last_plan_ = plan;
  }
  return plan;
}

}  // namespace tracery::detail::inline stan
