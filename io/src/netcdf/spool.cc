#include "io/src/netcdf/spool.h"

#include "core/src/array_node.h"
#include "io/src/pending_file.h"

namespace tracery::detail::netcdf {

Spool::Spool(const std::string& path)
    : path_(path), file_(PendingFile(path).temporary_path(), O_RDWR, path) {}

std::int64_t Spool::append(const Array& array) {
  const char* bytes = reinterpret_cast<const char*>(packed_words(array));
  const std::int64_t size = array.size() * static_cast<std::int64_t>(sizeof(Word));
  const std::int64_t offset = size_.fetch_add(size);
  for (std::int64_t done = 0; done < size;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(descriptor(), bytes + done, size - done, offset + done));
    if (count < 0) fail_on_file("write", path_);
    done += count;
  }
  return offset;
}

}  // namespace tracery::detail::netcdf
