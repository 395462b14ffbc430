// JAX's Fourier transforms, over any number of last axes. A complex array is two real ones.
#include <tracery/core/ops.h>

#include "jax/rules.h"

namespace tracery::detail::inline exchange::jax {

Lowered lower_fourier(const NamedCall& call) {
  if (call.op != "fft") return std::nullopt;
  const std::string& kind = call.text("fft_type");
  const std::vector<std::int64_t>& lengths = call.integers("fft_lengths");
  require(kind == "FFT" || kind == "IFFT" || kind == "RFFT" || kind == "IRFFT",
          "there is no transform '", kind, "'");
  require(!lengths.empty() && std::ssize(lengths) <= call[0].rank(), "its lengths do not fit ",
          type_of(call[0]));
  const auto transform = [&](const ComplexArray& z) { return kind[0] == 'I' ? ifft(z) : fft(z); };

  ComplexArray x = kind == "RFFT" ? rfft(call[0]) : ComplexArray{call[0], call[1]};
  for (int axis = -static_cast<int>(lengths.size()); axis < -1; ++axis) {
    const auto [real, imag] = transform({moveaxis(x.real, axis, -1), moveaxis(x.imag, axis, -1)});
    x = {moveaxis(real, -1, axis), moveaxis(imag, -1, axis)};
  }
  if (kind == "IRFFT") return Leaves{irfft(x, lengths.back())};
  if (kind != "RFFT") x = transform(x);
  return Leaves{x.real, x.imag};
}

}  // namespace tracery::detail::inline exchange::jax
