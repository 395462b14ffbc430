// Series and curves: lags, windows, convolution, Fourier transforms and interpolation.
#pragma once

#include <tracery/core/array.h>

#include <cstdint>

#pragma GCC visibility push(default)
namespace tracery {

// Row i is row i - steps of x, or `fill` where there is none. Negative steps give leads.
Array lag(const Operand& x, detail::Position steps, const Operand& fill, int axis = 0);
// Each run of `width` entries along the axis, on a new last axis.
Array sliding_window_view(const Operand& x, detail::Position width, int axis = 0);

enum class ConvolveMode : std::uint8_t {
  full,    // every overlap: n + k - 1 entries
  same,    // the middle n
  valid,   // where the kernel lies within x: n - k + 1
  causal,  // the first n, so that entry t depends on x up to t
};
// Entry t of the full result is the sum of kernel[j] * x[t - j], along the last axes of both. The
// axes before them broadcast.
Array convolve(const Operand& x, const Operand& kernel, ConvolveMode mode = ConvolveMode::full);

struct ComplexArray {
  Array real;
  Array imag;
};
// Along the last axis, of any length, with NumPy's signs and scales.
ComplexArray fft(const ComplexArray& x, Location where = Location::current());
ComplexArray ifft(const ComplexArray& x, Location where = Location::current());
// The first n / 2 + 1 terms for n real numbers, and the way back to so many.
ComplexArray rfft(const Operand& x);
Array irfft(const ComplexArray& terms, detail::Position n);

// Linear between the points (xp[i], fp[i]), and constant beyond the first and the last. xp must not
// decrease. Further axes of fp follow those of x.
Array interp(const Operand& x, const Operand& xp, const Operand& fp);

}  // namespace tracery
#pragma GCC visibility pop
