#include "io/src/checkpoint/record_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <tracery/pytree/error.h>
#include <unistd.h>
#include <zlib.h>

#include <boost/endian/conversion.hpp>
#include <filesystem>
#include <utility>

#include "io/src/files.h"

namespace tracery::detail {
namespace {

constexpr std::string_view signature = "tracery checkpoint\n";
constexpr std::uint32_t format_version = 1;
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
  if (const auto version = take_integer<std::uint32_t>(bytes); version != format_version) {
    throw Error("it has format version " + std::to_string(version) +
                ", but this library reads version " + std::to_string(format_version));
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

RecordFile::RecordFile(std::string path) : path_(std::move(path)) {
  std::error_code reported_by_open;
  std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), reported_by_open);
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail_on_file("write", path_);
  const auto refuse = [&](const char* cause) {
    close(descriptor_);
    throw Error("cannot write '" + path_ + "': " + cause);
  };
  // Any other failure means a file system without locks, which is no reason to refuse a run.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    refuse("another run is using it");
  }
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    refuse("it is not a regular file");
  }
  was_empty_ = status.st_size == 0;
}

RecordFile::~RecordFile() { close(descriptor_); }

void RecordFile::continue_after(const Records& records) {
  length_ = records.length;
  checksum_ = records.checksum;
  write_head(length_, checksum_);
  if (ftruncate(descriptor_, static_cast<off_t>(head_size + length_)) != 0) {
    fail_on_file("write", path_);
  }
}

void RecordFile::append(std::string_view record) {
  const std::string size = bytes_of(static_cast<std::uint32_t>(record.size()));
  write_at(head_size + length_, size);
  write_at(head_size + length_ + size.size(), record);
  if (fdatasync(descriptor_) != 0) fail_on_file("write", path_);
  const std::uint64_t length = length_ + size.size() + record.size();
  const std::uint32_t checksum = extended(extended(checksum_, size), record);
  write_head(length, checksum);
  length_ = length;
  checksum_ = checksum;
}

// One write within one sector, which neither a signal nor a power cut tears.
void RecordFile::write_head(std::uint64_t length, std::uint32_t checksum) {
  write_at(
      0, std::string(signature) + bytes_of(format_version) + bytes_of(length) + bytes_of(checksum));
}

void RecordFile::write_at(std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_on_file("write", path_);
    bytes.remove_prefix(count);
    offset += count;
  }
}

}  // namespace tracery::detail
