// Reads groups through libnetcdf in a child process, which is bounded in time and memory. The
// parent trusts nothing that it sends.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>

#include "core/src/array_node.h"
#include "io/src/netcdf/child.h"
#include "io/src/netcdf/contents.h"
#include "io/src/netcdf/library.h"

namespace tracery::detail::netcdf {
namespace {

constexpr std::int64_t most_values = std::int64_t{1} << 31;
// A file may declare values that it does not hold. Deflate packs at most 1,032 bytes into one.
constexpr std::int64_t most_values_per_byte = 1032;
constexpr std::int64_t longest_text = 1 << 20;

constexpr std::int64_t memory_for_library = std::int64_t{1} << 30;
constexpr std::int64_t least_seconds = 2;
constexpr std::int64_t most_seconds = 120;
constexpr std::int64_t bytes_per_second = 1 << 18;

// What the child sends: an Item, then what describes it. The elements of all fields come last.
enum Item : std::int64_t { group_item, attribute_item, numbers_item, texts_item, end_item };

// The child's side.
class Decoder {
 public:
  Decoder(const Library& nc, const Parent& parent, std::string_view bytes)
      : nc_(nc), parent_(parent), bytes_(bytes) {}

  void read(bool (*is_wanted)(std::string_view)) {
    confine();
    int file = 0;
    // The library writes nothing to the bytes of a file that is opened for reading.
    check(
        nc_.open_mem("bytes", NC_NOWRITE, bytes_.size(), const_cast<char*>(bytes_.data()), &file));
    send_attributes(file, NC_GLOBAL);
    int count = 0;
    check(nc_.inq_grps(file, &count, nullptr));
    std::vector<int> groups(count);
    check(nc_.inq_grps(file, &count, groups.data()));
    for (const int group : groups) {
      check(nc_.inq_grpname(group, name_.data()));
      if (is_wanted(name_.data())) send_group(group);
    }
    parent_.send(end_item);
    for (const Found& field : found_) send_elements(field);
  }

 private:
  struct Found {
    int group = 0;
    int id = 0;
    nc_type type = NC_NAT;
    std::vector<std::size_t> shape{};
    std::size_t size = 1;
  };

  void check(int status) const {
    if (status == NC_NOERR) return;
    parent_.fail(std::string("it is damaged, or not netCDF-4 (") + nc_.strerror(status) + ")");
  }

  // The processor time until the next call. A damaged file can make HDF5 loop for ever.
  void allow_time() const {
    itimerval timer{};
    timer.it_value.tv_sec =
        std::min(most_seconds, least_seconds + std::ssize(bytes_) / bytes_per_second);
    setitimer(ITIMER_PROF, &timer, nullptr);
  }

  // Beyond what the process has now.
  void allow_memory(std::int64_t bytes) const {
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, memory_at_start_ + bytes);
    setrlimit(RLIMIT_AS, &limit);
  }

  void confine() {
    std::array<char, 32> pages{};
    if (::read(open("/proc/self/statm", O_RDONLY), pages.data(), pages.size() - 1) <= 0) {
      parent_.fail("/proc is not mounted");
    }
    memory_at_start_ = std::strtoll(pages.data(), nullptr, 10) * getpagesize();
    allow_memory(memory_for_library + 2 * std::ssize(bytes_));
    allow_time();
    const rlimit no_files{};  // HDF5 would follow a file's links to others
    setrlimit(RLIMIT_NOFILE, &no_files);
  }

  void send_attributes(int group, int variable) {
    int count = 0;
    check(nc_.inq_varnatts(group, variable, &count));
    for (int i = 0; i < count; ++i) {
      nc_type type = NC_NAT;
      std::size_t length = 0;
      check(nc_.inq_attname(group, variable, i, name_.data()));
      check(nc_.inq_att(group, variable, name_.data(), &type, &length));
      std::string value;
      if (type == NC_CHAR) {
        value.resize(length);
        check(nc_.get_att_text(group, variable, name_.data(), value.data()));
        if (value.ends_with('\0')) value.pop_back();  // as Python stores an empty text
      } else if (type == NC_STRING && length == 1) {
        char* text = nullptr;
        check(nc_.get_att_string(group, variable, name_.data(), &text));
        if (text != nullptr) value = text;
        nc_.free_string(1, &text);
      } else {
        continue;
      }
      parent_.send(attribute_item);
      parent_.send(name_.data());
      parent_.send(std::string_view(value).substr(0, longest_text));
    }
  }

  void send_group(int group) {
    parent_.send(group_item);
    parent_.send(name_.data());
    send_attributes(group, NC_GLOBAL);
    int count = 0;
    check(nc_.inq_nvars(group, &count));
    for (int id = 0; id < count; ++id) send_field({group, id});
  }

  void send_field(Found field) {
    std::array<int, NC_MAX_VAR_DIMS> dims{};
    int rank = 0;
    check(
        nc_.inq_var(field.group, field.id, name_.data(), &field.type, &rank, dims.data(), nullptr));
    if (field.type == NC_CHAR || field.type > NC_STRING) return;
    if (rank > static_cast<int>(Shape::max_rank)) {
      parent_.fail(std::string("'") + name_.data() + "' is past the limit of " +
                   std::to_string(Shape::max_rank) + " dimensions");
    }
    parent_.send(field.type == NC_STRING ? texts_item : numbers_item);
    parent_.send(name_.data());
    parent_.send(static_cast<std::int64_t>(dtype_of(field.type)));
    parent_.send(rank);
    for (int axis = 0; axis < rank; ++axis) {
      check(nc_.inq_dim(field.group, dims[axis], name_.data(), &field.shape.emplace_back()));
      parent_.send(name_.data());
      parent_.send(static_cast<std::int64_t>(field.shape.back()));
      field.size *= field.shape.back();
    }
    send_attributes(field.group, field.id);
    found_.push_back(std::move(field));
  }

  static DType dtype_of(nc_type type) {
    if (type == NC_FLOAT || type == NC_DOUBLE) return DType::f64;
    return type == NC_UINT ? DType::u32 : DType::i64;
  }

  // Whole, so that no compressed chunk is inflated twice. The parent has passed the size by now, or
  // it ends this process at once.
  void send_elements(const Found& field) const {
    if (field.size == 0) return;
    if (field.size > most_values) parent_.fail("it is too large");
    allow_memory(memory_for_library + 2 * std::ssize(bytes_) +
                 4 * static_cast<std::int64_t>(field.size * sizeof(Word)));
    allow_time();
    if (field.type == NC_STRING) {
      std::vector<char*> texts(field.size);
      check(nc_.get_var_string(field.group, field.id, texts.data()));
      for (const char* text : texts) parent_.send(text == nullptr ? "" : text);
      nc_.free_string(texts.size(), texts.data());
      return;
    }
    const std::unique_ptr<Word, decltype(&std::free)> words(
        static_cast<Word*>(std::calloc(field.size, sizeof(Word))), &std::free);
    if (!words) parent_.fail("its draws do not fit in memory");
    const std::array<std::size_t, Shape::max_rank> origin{};
    check(dtype_of(field.type) == DType::f64
              ? nc_.get_vara_double(field.group, field.id, origin.data(), field.shape.data(),
                                    reinterpret_cast<double*>(words.get()))
              : nc_.get_vara_longlong(field.group, field.id, origin.data(), field.shape.data(),
                                      reinterpret_cast<long long*>(words.get())));
    parent_.send(words.get(), field.size * sizeof(Word));
  }

  const Library& nc_;
  const Parent& parent_;
  std::string_view bytes_;
  std::int64_t memory_at_start_ = 0;
  std::array<char, NC_MAX_NAME + 1> name_{};
  std::vector<Found> found_;
};

// The parent's side.
class Receiver {
 public:
  Receiver(const Child& child, std::int64_t file_size) : child_(child), file_size_(file_size) {}

  Groups receive() {
    Groups groups(1);
    while (true) {
      const std::int64_t item = child_.receive_count(end_item);
      if (item == end_item) break;
      std::string name = receive_text();
      std::vector<Field>& fields = groups.back().fields;
      if (item == group_item) {
        groups.push_back({std::move(name)});
      } else if (item == attribute_item) {
        (fields.empty() ? groups.back().attributes : fields.back().attributes)[name] =
            receive_text();
      } else {
        fields.push_back(receive_field(std::move(name)));
        if (item == texts_item) fields.back().texts.emplace();
      }
    }
    for (Group& group : groups) {
      for (Field& field : group.fields) receive_elements(field);
    }
    return groups;
  }

 private:
  void count(double values) {
    values_ += values;
    if (values_ > most_values) {
      child_.fail("it is past the limit of " + std::to_string(most_values) + " values");
    }
    if (values_ > static_cast<double>(most_values_per_byte * file_size_)) {
      child_.fail("it is damaged: it declares more values than a file of its size can hold");
    }
  }

  // Text is never compressed, but many labels could point to one string.
  std::string receive_text() {
    std::string text = child_.receive_text(longest_text);
    count(1 + static_cast<double>(text.size()) / sizeof(Word));
    return text;
  }

  Field receive_field(std::string name) {
    Field field{std::move(name)};
    field.dtype = static_cast<DType>(child_.receive_count(static_cast<std::int64_t>(DType::f64)));
    double values = 1;
    for (std::int64_t axes = child_.receive_count(Shape::max_rank); axes > 0; --axes) {
      field.dims.push_back(receive_text());
      field.shape.push_back(child_.receive_count(std::numeric_limits<std::int64_t>::max()));
      values *= std::max<std::int64_t>(field.shape.back(), 1);  // an empty axis excuses no other
    }
    count(values);
    return field;
  }

  void receive_elements(Field& field) {
    const std::int64_t size = field.shape.elements();
    if (field.texts) {
      while (std::ssize(*field.texts) < size) field.texts->push_back(receive_text());
      return;
    }
    const auto marker = field.attributes.find("dtype");
    if (field.dtype != DType::f64 && marker != field.attributes.end() && marker->second == "bool") {
      field.dtype = DType::boolean;
    }
    const NewArray array({field.dtype, field.shape});
    if (size > 0) child_.receive(array.words, size * sizeof(Word));
    if (field.dtype == DType::boolean) {
      for (Word& word : std::span(array.words, size)) word = word != 0 ? 1 : 0;
    }
    field.values = array.array;
  }

  const Child& child_;
  std::int64_t file_size_;
  double values_ = 0;
};

}  // namespace

Groups decode(std::string_view bytes, bool (*is_wanted)(std::string_view group),
              const std::string& failure) {
  const Library& nc = library();
  const Child child(failure, "it is damaged: the netCDF library crashed or hung on it", {},
                    [&](const Parent& parent) { Decoder(nc, parent, bytes).read(is_wanted); });
  try {
    return Receiver(child, std::ssize(bytes)).receive();
  } catch (const std::bad_alloc&) {
    child.fail("its draws do not fit in memory");
  }
}

}  // namespace tracery::detail::netcdf
