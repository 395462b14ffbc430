#include "netcdf/spool.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "core/storage.h"
#include "support/files.h"
#include "support/system.h"

namespace tracery::detail::inline io::netcdf {

Spool::Spool(const std::string& path) : path_(path), file_(PendingFile(path).open()) {}

std::error_code Spool::reserve(double bytes) const {
  constexpr double beyond_any_disk = 1e18;
  // An attempt that is bound to fail would fill the disk for a moment. Some do not tell their size.
  struct statvfs disk{};
  if (fstatvfs(file_.number(), &disk) == 0 && disk.f_blocks > 0 &&
      bytes >
          static_cast<double>((geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize)) {
    return make_error_code(std::errc::no_space_on_device);
  }
  const std::int64_t length =
      std::min(static_cast<std::int64_t>(std::min(bytes, beyond_any_disk)), file_size_limit());
  if (os::reserve_space(file_.number(), length) || (errno != ENOSPC && errno != EDQUOT)) {
    return {};
  }
  const std::error_code reason(errno, std::generic_category());
  release();
  return reason;
}

std::int64_t Spool::append(const Array& array) {
  const std::string_view bytes(reinterpret_cast<const char*>(packed_words(array)),
                               array.size() * sizeof(Word));
  const std::int64_t offset = size_.fetch_add(std::ssize(bytes));
  file_.write_at(offset, bytes, path_);
  return offset;
}

Array Spool::read(std::int64_t offset, DType dtype, const Shape& shape) const {
  const NewArray block({dtype, shape});
  file_.read_at(offset, {reinterpret_cast<char*>(block.words), shape.elements() * sizeof(Word)},
                path_);
  return block.array;
}

// If this fails, the room is only held for longer.
void Spool::cut(std::int64_t size) const {
  std::ignore = ftruncate(file_.number(), std::min(size, file_.size()));
}

}  // namespace tracery::detail::inline io::netcdf
