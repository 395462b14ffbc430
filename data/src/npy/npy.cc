// xtensor parses the header. Its loader is not used, since it allocates whatever a header asks for
// and does not notice a file that is cut short.
#include "npy/npy.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cstring>
#include <limits>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>
#if __has_include(<xtensor/core/xexpression.hpp>)  // from version 0.26
#include <xtensor/io/xnpy.hpp>
#else
#include <xtensor/xnpy.hpp>
#endif

#include "support/text.h"

namespace tracery::detail::inline data {
namespace {

// NumPy refuses longer ones too.
constexpr std::size_t longest_npy_header = 10'000;

struct NpyHeader {
  std::string type{};  // such as "<f8"
  bool fortran_order = false;
  std::vector<std::size_t> extents{};
};

std::string_view take_bytes(std::string_view& rest, std::size_t count) {
  if (rest.size() < count) throw Error("it is cut short");
  const std::string_view first = rest.substr(0, count);
  rest.remove_prefix(count);
  return first;
}

NpyHeader take_header(std::string_view& rest) {
  if (!rest.starts_with(npy_signature)) throw Error("it does not start as a .npy file does");
  const int version =
      static_cast<unsigned char>(take_bytes(rest, npy_signature.size() + 2)[npy_signature.size()]);
  if (version < 1 || version > 3) throw Error(text("its version is ", version, ", not 1, 2 or 3"));
  const auto* length =
      reinterpret_cast<const unsigned char*>(take_bytes(rest, version == 1 ? 2 : 4).data());
  const std::size_t size = version == 1 ? boost::endian::load_little_u16(length)
                                        : boost::endian::load_little_u32(length);
  if (size > longest_npy_header)
    throw Error(text("its header is over the limit of ", longest_npy_header, " bytes"));
  const std::string words(take_bytes(rest, size));
  if (words.find('{') == words.npos) throw Error("its header is damaged");
  NpyHeader header;
  try {
    xt::detail::parse_header(words, header.type, &header.fortran_order, header.extents);
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()) != "invalid typestring")
      throw Error(text("its header is damaged: ", error.what()));
    throw Error(
        "it holds text, dates, objects or records. Save an array of numbers, or a table as CSV");
  }
  return header;
}

template <class Stored>
Array array_of_bytes(std::string_view bytes, const Shape& shape, bool is_big_endian, DType dtype) {
  const auto count = static_cast<std::size_t>(shape.elements());
  const std::string_view all = take_bytes(bytes, count * sizeof(Stored));
  if (!bytes.empty())
    throw Error("it goes on after its array. Save each array to a file of its own");
  std::vector<std::conditional_t<std::is_integral_v<Stored>, std::int64_t, double>> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    Stored value{};
    std::memcpy(&value, &all[i * sizeof value], sizeof value);
    if (is_big_endian) boost::endian::endian_reverse_inplace(value);
    if constexpr (std::is_integral_v<Stored>) {
      if (!std::in_range<std::int64_t>(value))
        throw Error(text("it holds ", +value, ", which is too large for an integer"));
    }
    values[i] = value;  // NOLINT(bugprone-signed-char-misuse): it is a number
  }
  return astype(Array(std::move(values), shape), dtype);
}

Array array_in(std::string_view bytes, std::int64_t max_elements) {
  using Reader = std::pair<Array (*)(std::string_view, const Shape&, bool, DType), DType>;
  static const std::map<std::string, Reader> readers{
      {"b1", {array_of_bytes<std::uint8_t>, DType::boolean}},
      {"i1", {array_of_bytes<std::int8_t>, DType::i64}},
      {"i2", {array_of_bytes<std::int16_t>, DType::i64}},
      {"i4", {array_of_bytes<std::int32_t>, DType::i64}},
      {"i8", {array_of_bytes<std::int64_t>, DType::i64}},
      {"u1", {array_of_bytes<std::uint8_t>, DType::i64}},
      {"u2", {array_of_bytes<std::uint16_t>, DType::i64}},
      {"u4", {array_of_bytes<std::uint32_t>, DType::i64}},
      {"u8", {array_of_bytes<std::uint64_t>, DType::i64}},
      {"f4", {array_of_bytes<float>, DType::f64}},
      {"f8", {array_of_bytes<double>, DType::f64}}};
  NpyHeader header = take_header(bytes);
  const auto reader = readers.find(header.type.substr(1));
  if (reader == readers.end()) {
    throw Error(text("its type '", shortened(header.type),
                     "' is not read. Save it as float64, float32, integers or booleans"));
  }
  if (header.extents.size() > Shape::max_rank) {
    throw Error(
        text("it has ", header.extents.size(), " axes, over the limit of ", Shape::max_rank));
  }
  if (header.fortran_order) std::ranges::reverse(header.extents);
  Shape shape;
  double room = 1;  // as if no axis were empty
  for (const std::size_t extent : header.extents) {
    room *= static_cast<double>(std::max<std::size_t>(extent, 1));
    if (room > static_cast<double>(max_elements))
      throw Error(text("it is over the limit of ", max_elements, " elements"));
    shape.push_back(static_cast<std::int64_t>(extent));
  }
  const auto [read, dtype] = reader->second;
  const Array stored = read(bytes, shape, header.type[0] == '>', dtype);
  return header.fortran_order ? transpose(stored) : stored;
}

}  // namespace

Array parse_npy(std::string_view bytes, const std::string& file, std::int64_t max_elements) {
  try {
    return array_in(bytes, max_elements);
  } catch (const Error& error) {
    throw Error(text("data: '", file, "' cannot be read: ", error.what()));
  }
}

}  // namespace tracery::detail::inline data
