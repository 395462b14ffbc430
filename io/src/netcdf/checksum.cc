#include "netcdf/checksum.h"

#include <absl/strings/str_cat.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <vector>

namespace tracery::detail::inline io::netcdf {
namespace {

// The file's last line is this, the CRC-32 of all before it in eight hex digits, and a newline.
constexpr std::string_view mark = "\ntracery crc32 ";
constexpr std::int64_t line_size = mark.size() + 9;

std::string line_for(const Descriptor& file, std::int64_t size, const std::string& name) {
  std::vector<char> block(std::size_t{1} << 18);
  uLong checksum = 0;
  for (std::int64_t offset = 0; offset < size; offset += std::ssize(block)) {
    block.resize(std::min(std::ssize(block), size - offset));
    file.read_at(offset, block, name);
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(block.data()), block.size());
  }
  return absl::StrCat(std::string(mark), absl::Hex(checksum, absl::kZeroPad8), "\n");
}

// The "end of file address" in HDF5's superblock, whose layout changed with its version 2.
std::uint64_t stated_size(const Descriptor& file, const std::string& name) {
  constexpr std::size_t version_at = 8;
  std::array<char, 48> head{};
  file.read_at(0, head, name);
  const std::size_t size_at = head[version_at] >= 2 ? 28 : 40;
  return boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(&head[size_at]));
}

}  // namespace

void append_checksum(const Descriptor& file, const std::string& name) {
  const std::int64_t size = file.size();
  file.write_at(size, line_for(file, size, name), name);
}

bool has_wrong_checksum(const Descriptor& file, const std::string& name) {
  constexpr std::int64_t least_size = 48;
  const std::int64_t size = file.size() - line_size;
  if (size < least_size) return false;
  std::string line(line_size, ' ');
  file.read_at(size, line, name);
  // Damage may have hit the mark as well.
  const bool has_one = line.starts_with(mark) || std::cmp_equal(stated_size(file, name), size);
  return has_one && line != line_for(file, size, name);
}

}  // namespace tracery::detail::inline io::netcdf
