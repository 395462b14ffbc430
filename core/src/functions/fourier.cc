// Fourier transforms by the Cooley-Tukey method, in matrix products, so that they need no rules of
// their own.
#include <tracery/core/ops.h>

#include <bit>
#include <numbers>

#include "core/internal_ops.h"
#include "core/origin.h"

namespace tracery {
namespace {

// Up to this length a transform is one product with its matrix.
constexpr std::int64_t longest_radix = 32;

template <class F>
ComplexArray each_part(const ComplexArray& x, const F& f) {
  return {f(x.real), f(x.imag)};
}

ComplexArray times(const ComplexArray& a, const ComplexArray& b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

// exp(-2 pi i turns / n). The whole turns are taken off exactly.
ComplexArray roots_of_unity(const Array& turns, std::int64_t n) {
  const Array angle = (turns % n) * (2 * std::numbers::pi / static_cast<double>(n));
  return {cos(angle), -sin(angle)};
}

ComplexArray transform(const ComplexArray& x);

// With the two parts swapped, the transform is its own inverse.
ComplexArray transform_back(const ComplexArray& x) {
  const auto [imag, real] = transform({x.imag, x.real});
  return each_part({real, imag}, [&](const Array& part) { return part / x.real.shape().back(); });
}

// Bluestein's method: a length without small factors is a convolution of a longer one.
ComplexArray as_convolution(const ComplexArray& x) {
  const std::int64_t n = x.real.shape().back();
  const auto size = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(2 * n - 1)));
  const ComplexArray chirp = roots_of_unity(square(arange(n)), 2 * n);
  const ComplexArray padded = each_part(times(x, chirp), [&](const Array& part) {
    return concatenate({part, zeros(part.shape().with(part.rank() - 1, size - n))}, -1);
  });
  const ComplexArray kernel = each_part({chirp.real, -chirp.imag}, [&](const Array& part) {
    return concatenate({part, zeros({size - 2 * n + 1}), flip(part.slice(1, n))});
  });
  const ComplexArray whole = transform_back(times(transform(padded), transform(kernel)));
  return times(
      each_part(whole, [&](const Array& part) { return slice(part, {.stop = n, .axis = -1}); }),
      chirp);
}

ComplexArray transform(const ComplexArray& x) {
  const Shape& shape = x.real.shape();
  const std::int64_t n = shape.back();
  const auto shaped = [](const ComplexArray& z, const Shape& to) {
    return each_part(z, [&](const Array& part) { return reshape(part, to); });
  };
  const std::int64_t rows = shape.drop_last(1).elements();
  if (n <= longest_radix) {
    const auto [cosines, sines] = roots_of_unity(outer(arange(n), arange(n)), n);
    const auto [real, imag] = shaped(x, {rows, n});
    return shaped(
        {matmul(real, cosines) - matmul(imag, sines), matmul(real, sines) + matmul(imag, cosines)},
        shape);
  }
  std::int64_t radix = longest_radix;
  while (n % radix != 0) --radix;
  if (radix == 1) return as_convolution(x);

  const std::int64_t rest = n / radix;
  const auto turned = [&](const ComplexArray& z, std::int64_t first) {
    return each_part(shaped(z, {rows, first, n / first}),
                     [](const Array& part) { return matrix_transpose(part); });
  };
  const ComplexArray inner =
      times(transform(turned(x, radix)), roots_of_unity(outer(arange(rest), arange(radix)), n));
  return shaped(turned(transform(turned(inner, rest)), radix), shape);
}

ComplexArray checked(const char* op, const ComplexArray& x) {
  const Shape& shape = x.real.shape();
  if (shape != x.imag.shape())
    detail::fail(op, ": the parts have shapes ", shape, " and ", x.imag.shape());
  if (shape.empty() || shape.back() == 0)
    detail::fail(op, ": there is nothing on the last axis of shape ", shape);
  return each_part(x, detail::as_real);
}

}  // namespace

ComplexArray fft(const ComplexArray& x, Location where) {
  detail::note_location(where);
  return transform(checked("fft", x));
}

ComplexArray ifft(const ComplexArray& x, Location where) {
  detail::note_location(where);
  return transform_back(checked("ifft", x));
}

ComplexArray rfft(const Operand& x) {
  return each_part(transform(checked("rfft", {x, zeros(x.shape())})), [&](const Array& part) {
    return slice(part, {.stop = x.shape().back() / 2 + 1, .axis = -1});
  });
}

Array irfft(const ComplexArray& terms, detail::Position n) {
  const auto [real, imag] = checked("irfft", terms);
  if (n.value < 1 || real.shape().back() != n.value / 2 + 1)
    detail::fail("irfft: ", real.shape().back(), " terms are not those of ", n.value,
                 " real numbers");
  const auto mirrored = [&](const Array& part) {
    return flip(slice(part, {.start = 1, .stop = (n.value + 1) / 2, .axis = -1}), -1);
  };
  return transform_back(
             {concatenate({real, mirrored(real)}, -1), concatenate({imag, -mirrored(imag)}, -1)})
      .real;
}

}  // namespace tracery
