// Derivatives of the symmetric eigendecomposition. Where eigenvalues repeat, eigenvectors have no
// derivative, but a smooth function of the matrix that is computed from them still has one.
#pragma once

#include <tracery/core/linalg.h>

#include "primitive.h"

namespace tracery::detail::inline core {

// The op's result is a row of eigenvalues above the eigenvectors.
Eigh unpack_eigh(const Array& packed);

// The same decomposition, with those eigenvectors of a repeated eigenvalue that change smoothly
// when the matrix moves along `tangent`.
Array aligned_eigh(const Array& packed, const Array& tangent);
// Of a decomposition that is aligned with the tangent.
Array eigh_tangent(const Array& packed, const Array& tangent);
Array eigh_cotangent(const Array& packed, const Array& cotangent, const Adjoints& adjoints);

}  // namespace tracery::detail::inline core
