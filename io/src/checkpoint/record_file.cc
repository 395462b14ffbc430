#include "checkpoint/record_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <tracery/support/error.h>
#include <unistd.h>
#include <zlib.h>

#include <boost/endian/conversion.hpp>
#include <filesystem>
#include <utility>

#include "support/files.h"
#include "support/system.h"

namespace tracery::detail::inline io {
namespace {

constexpr std::string_view signature = "tracery checkpoint\n";
constexpr std::uint32_t format_version = 2;
constexpr std::size_t head_size = signature.size() + 4 + 8 + 4;
constexpr auto little = boost::endian::order::little;

template <class Integer>
std::string bytes_of(Integer number) {
  std::string bytes(sizeof(Integer), '\0');
  boost::endian::endian_store<Integer, sizeof(Integer), little>(
      reinterpret_cast<unsigned char*>(bytes.data()), number);
  return bytes;
}

std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw Error("it is damaged: its end is missing");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <class Integer>
Integer take_integer(std::string_view& bytes) {
  return boost::endian::endian_load<Integer, sizeof(Integer), little>(
      reinterpret_cast<const unsigned char*>(take(bytes, sizeof(Integer)).data()));
}

std::uint32_t extended(std::uint32_t checksum, std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

Records split_records(std::string_view bytes) {
  if (bytes.empty()) return {};
  if (!bytes.starts_with(signature)) throw Error("it is not a checkpoint, or is damaged");
  bytes.remove_prefix(signature.size());
  if (const auto version = take_integer<std::uint32_t>(bytes);
      version < 1 || version > format_version) {
    throw Error("it has format version " + std::to_string(version) +
                ", but this library reads up to version " + std::to_string(format_version));
  }
  Records records;
  records.length = take_integer<std::uint64_t>(bytes);
  records.checksum = take_integer<std::uint32_t>(bytes);
  std::string_view body = take(bytes, records.length);
  if (extended(0, body) != records.checksum) throw Error("it is damaged: its checksum is wrong");
  while (!body.empty()) {
    const auto size = take_integer<std::uint32_t>(body);
    records.items.push_back(take(body, size));
  }
  return records;
}

RecordFile::RecordFile(std::string path)
    : path_(std::move(path)), was_missing_(access(path_.c_str(), F_OK) != 0) {
  std::error_code reported_by_open;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), reported_by_open);
  file_ = Descriptor(path_, O_RDWR | O_CREAT, path_);
  // Any other failure means a file system without locks, which is no reason to refuse a run.
  if (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("cannot write '" + path_ + "': another run is using it");
  }
  struct stat status{};
  if (fstat(file_.number(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Error("cannot write '" + path_ + "': it is not a regular file");
  }
  was_empty_ = status.st_size == 0;
}

// A link, or an empty file that was made private for the purpose, has to stay.
void RecordFile::discard() const {
  std::error_code ignored;
  std::filesystem::resize_file(path_, 0, ignored);
  if (was_missing_) std::filesystem::remove(target_of(path_), ignored);
}

void RecordFile::continue_after(const Records& records) {
  length_ = records.length;
  checksum_ = records.checksum;
  write_head(length_, checksum_);
  if (ftruncate(file_.number(), static_cast<off_t>(head_size + length_)) != 0) {
    fail_on_file("write", path_);
  }
}

void RecordFile::append(std::string_view record) {
  const std::string size = bytes_of(static_cast<std::uint32_t>(record.size()));
  const auto end = static_cast<std::int64_t>(head_size + length_);
  file_.write_at(end, size, path_);
  file_.write_at(end + std::ssize(size), record, path_);
  if (!os::sync_contents(file_.number())) fail_on_file("write", path_);
  const std::uint64_t length = length_ + size.size() + record.size();
  const std::uint32_t checksum = extended(extended(checksum_, size), record);
  write_head(length, checksum);
  length_ = length;
  checksum_ = checksum;
}

// One write within one sector, which neither a signal nor a power cut tears.
void RecordFile::write_head(std::uint64_t length, std::uint32_t checksum) {
  file_.write_at(
      0, std::string(signature) + bytes_of(format_version) + bytes_of(length) + bytes_of(checksum),
      path_);
}

}  // namespace tracery::detail::inline io
