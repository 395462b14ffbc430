// Stan's maps from unconstrained space, where they are not the ones that Tracery chooses.
#pragma once

#include <tracery/distributions/bijections.h>

#include <optional>
#include <string_view>

namespace tracery::detail::inline stan {

// Onto a value of that type and shape.
std::optional<Transform> stan_transform(std::string_view type, const Shape& shape);

// Transposes each matrix.
Transform by_columns();

}  // namespace tracery::detail::inline stan
