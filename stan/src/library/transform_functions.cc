// The constraints as functions: NAME_constrain, NAME_jacobian and NAME_unconstrain.

#include "library/builtin.h"
#include "library/domain.h"
#include "syntax/declarations.h"

namespace tracery::detail::inline stan {
namespace {

using DomainOf = std::function<Domain(const Arguments&, bool is_constrained)>;

void add_three(Library& table, const std::string& name, const std::string& forward,
               const std::string& backward, const DomainOf& domain_of) {
  for (const bool counts : {false, true}) {
    table.emplace(
        name + (counts ? "_jacobian" : "_constrain"),
        Builtin{forward, [=](const Arguments& x) {
                  const Transform onto = domain_of(x, false).transform();
                  const Array value = onto(x[0]);
                  if (counts) {
                    const Array point = broadcast_to(
                        x[0], value.shape().drop_last(x.call.type.rank()) + x.values[0].shape());
                    x.context.add_jacobian(
                        sum(onto.log_det(point), Axes::last(x.values[0].rank - onto.event_rank())));
                  }
                  return value;
                }});
  }
  table.emplace(name + "_unconstrain",
                Builtin{backward, [=](const Arguments& x) {
                          return domain_of(x, true).transform().inverse(x[0]);
                        }});
}

void add_entrywise(Library& table, const char* name, std::vector<Array Domain::*> members) {
  const char* forms =
      members.size() == 1 ? "each, each -> each_real" : "each, each, each -> each_real";
  add_three(table, name, forms, forms, [members = std::move(members)](const Arguments& x, bool) {
    Domain domain{.type = "real", .element = real_type};
    for (std::size_t i = 0; i < members.size(); ++i)
      domain.*members[i] = x.values[i + 1].widened(x.values[0].rank);
    return domain;
  });
}

}  // namespace

void add_transforms(Library& table) {
  add_entrywise(table, "lower_bound", {&Domain::lower});
  add_entrywise(table, "upper_bound", {&Domain::upper});
  add_entrywise(table, "lower_upper_bound", {&Domain::lower, &Domain::upper});
  add_entrywise(table, "offset_multiplier", {&Domain::offset, &Domain::multiplier});

  const char* of_vectors = "vector -> =0; vector[] -> =0; vector[][] -> =0";
  const char* of_matrices = "matrix -> =0; matrix[] -> =0; matrix[][] -> =0";
  for (const auto& [name, type] : {std::pair{"simplex", "simplex"},
                                   {"unit_vector", "unit_vector"},
                                   {"ordered", "ordered"},
                                   {"positive_ordered", "positive_ordered"},
                                   {"sum_to_zero", "sum_to_zero_vector"},
                                   {"sum_to_zero", "sum_to_zero_matrix"},
                                   {"stochastic_row", "row_stochastic_matrix"},
                                   {"stochastic_column", "column_stochastic_matrix"}}) {
    const StanType element{find_type(type)->base};
    const char* forms = element.rank() == 1 ? of_vectors : of_matrices;
    add_three(table, name, forms, forms, [type, element](const Arguments&, bool) {
      return Domain{.type = type, .element = element, .shape = Shape().padded(element.rank())};
    });
  }
  for (const std::string type :
       {"cov_matrix", "corr_matrix", "cholesky_factor_corr", "cholesky_factor_cov"}) {
    const char* sizes = type == "cholesky_factor_cov" ? "int, int" : "int";
    add_three(table, type, text("vector, ", sizes, " -> matrix; vector[], ", sizes, " -> matrix[]"),
              "matrix -> vector; matrix[] -> vector[]",
              [type](const Arguments& x, bool is_constrained) {
                const Shape shape =
                    is_constrained ? x[0].shape().last(2) : Shape{x.size(1), x.size(x.count() - 1)};
                return Domain{.type = type, .element = {Base::matrix}, .shape = shape};
              });
  }
}

}  // namespace tracery::detail::inline stan
