// Reads a file that may be damaged, within bounds on time and memory.
#include <fnmatch.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "helper.h"
#include "support/system.h"

namespace tracery::netcdf_helper {
namespace {

using Description = proto::NetcdfVariable;

constexpr std::int64_t memory_for_library = std::int64_t{1} << 30;
constexpr std::int64_t least_seconds = 2;
constexpr std::int64_t most_seconds = 120;
constexpr std::int64_t bytes_per_second = 1 << 18;

void check(int status) {
  if (status == NC_NOERR) return;
  fail(std::string("it is damaged, or not netCDF-4 (") + nc_strerror(status) + ")");
}

Description::Type type_of(nc_type type) {
  if (type == NC_FLOAT || type == NC_DOUBLE) return Description::REAL;
  if (type == NC_STRING) return Description::TEXT;
  return type == NC_UINT ? Description::UNSIGNED : Description::INTEGER;
}

// A file may declare more than an integer can count.
std::size_t size_of(const Description& variable) {
  constexpr double beyond_any_memory = 1e15;
  double size = 1;
  for (const std::uint64_t length : variable.shape()) {
    size = std::min(beyond_any_memory, size * static_cast<double>(length));
  }
  return static_cast<std::size_t>(size);
}

class FileReader {
 public:
  void read(std::span<char* const> patterns) {
    const int file = open_confined();
    add_attributes(file, NC_GLOBAL, *contents_.add_groups());
    int count = 0;
    check(nc_inq_grps(file, &count, nullptr));
    std::vector<int> groups(count);
    check(nc_inq_grps(file, &count, groups.data()));
    const auto matches = [&](const char* pattern) { return fnmatch(pattern, name(), 0) == 0; };
    for (const int group : groups) {
      check(nc_inq_grpname(group, name()));
      if (std::ranges::any_of(patterns, matches)) add_group(group);
    }
    send(contents_);
    for (const Found& found : with_numbers_) send_numbers(found);
  }

 private:
  struct Found {
    const Description* variable;
    int group;
    int id;
  };

  char* name() { return name_.data(); }

  // Until the next call. A damaged file can make HDF5 loop for ever.
  void allow_work(std::size_t numbers) const {
    itimerval timer{};
    timer.it_value.tv_sec = std::min(most_seconds, least_seconds + file_size_ / bytes_per_second);
    setitimer(ITIMER_PROF, &timer, nullptr);
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur =
        std::min<rlim_t>(limit.rlim_max, memory_at_start_ + memory_for_library + 2 * file_size_ +
                                             4 * numbers * sizeof(double));
    setrlimit(RLIMIT_AS, &limit);
  }

  // Mapped, since the groups that are passed over may be most of the file.
  int open_confined() {
    struct stat status{};
    fstat(file_descriptor, &status);
    file_size_ = status.st_size;
    void* const bytes = mmap(nullptr, file_size_, PROT_READ, MAP_PRIVATE, file_descriptor, 0);
    if (bytes == MAP_FAILED) fail(std::strerror(errno));
    const std::optional<std::int64_t> memory = detail::os::address_space_in_use();
    if (!memory) fail("/proc is not mounted");
    memory_at_start_ = *memory;
    allow_work(0);
    const rlimit no_files{};  // HDF5 would follow a file's links to others
    setrlimit(RLIMIT_NOFILE, &no_files);
    int file = 0;
    check(nc_open_mem("bytes", NC_NOWRITE, file_size_, bytes, &file));
    return file;
  }

  // Those that are text.
  template <class Owner>
  void add_attributes(int group, int variable, Owner& owner) {
    int count = 0;
    check(nc_inq_varnatts(group, variable, &count));
    for (int i = 0; i < count; ++i) {
      nc_type type = NC_NAT;
      std::size_t length = 0;
      check(nc_inq_attname(group, variable, i, name()));
      check(nc_inq_att(group, variable, name(), &type, &length));
      std::string value;
      if (type == NC_CHAR) {
        value.resize(length);
        check(nc_get_att_text(group, variable, name(), value.data()));
        if (value.ends_with('\0')) value.pop_back();  // as Python stores an empty text
      } else if (type == NC_STRING && length == 1) {
        char* text = nullptr;
        check(nc_get_att_string(group, variable, name(), &text));
        if (text != nullptr) value = text;
        nc_free_string(1, &text);
      } else {
        continue;
      }
      proto::NetcdfAttribute& attribute = *owner.add_attributes();
      attribute.set_name(name());
      attribute.set_value(std::move(value));
    }
  }

  void add_group(int group) {
    proto::NetcdfGroup& out = *contents_.add_groups();
    out.set_name(name());
    add_attributes(group, NC_GLOBAL, out);
    int count = 0;
    check(nc_inq_nvars(group, &count));
    for (int id = 0; id < count; ++id) add_variable(group, id, out);
  }

  void add_variable(int group, int id, proto::NetcdfGroup& out) {
    std::array<int, NC_MAX_VAR_DIMS> dims{};
    nc_type type = NC_NAT;
    int rank = 0;
    check(nc_inq_var(group, id, name(), &type, &rank, dims.data(), nullptr));
    if (type == NC_CHAR || type > NC_STRING) return;
    Description& variable = *out.add_variables();
    variable.set_name(name());
    variable.set_type(type_of(type));
    for (int axis = 0; axis < rank; ++axis) {
      std::size_t length = 0;
      check(nc_inq_dim(group, dims[axis], name(), &length));
      variable.add_dims(name());
      variable.add_shape(length);
    }
    add_attributes(group, id, variable);
    if (size_of(variable) == 0) return;
    if (type != NC_STRING) {
      variable.set_has_numbers(true);
      with_numbers_.push_back({&variable, group, id});
      return;
    }
    allow_work(0);
    std::vector<char*> texts(size_of(variable));
    check(nc_get_var_string(group, id, texts.data()));
    for (const char* text : texts) variable.add_texts(text == nullptr ? "" : text);
    nc_free_string(texts.size(), texts.data());
  }

  // Whole, so that no compressed chunk is inflated twice. The caller has seen the size by now, and
  // ends this program at once if that is too large.
  void send_numbers(const Found& found) const {
    const auto& [variable, group, id] = found;
    const std::size_t size = size_of(*variable);
    allow_work(size);
    const std::unique_ptr<void, decltype(&std::free)> words(std::calloc(size, sizeof(double)),
                                                            &std::free);
    if (!words) throw std::bad_alloc();
    const std::vector<std::size_t> shape(variable->shape().begin(), variable->shape().end());
    const std::vector<std::size_t> origin(shape.size());
    check(variable->type() == Description::REAL
              ? nc_get_vara_double(group, id, origin.data(), shape.data(),
                                   static_cast<double*>(words.get()))
              : nc_get_vara_longlong(group, id, origin.data(), shape.data(),
                                     static_cast<long long*>(words.get())));
    send(words.get(), size * sizeof(double));
  }

  std::int64_t file_size_ = 0;
  std::int64_t memory_at_start_ = 0;
  std::array<char, NC_MAX_NAME + 1> name_{};
  proto::NetcdfFile contents_;
  std::vector<Found> with_numbers_;
};

}  // namespace

void read_file(std::span<char* const> patterns) { FileReader().read(patterns); }

}  // namespace tracery::netcdf_helper
