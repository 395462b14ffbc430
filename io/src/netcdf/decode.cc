// Takes groups from the helper, which reads them. A damaged file may have derailed it, so nothing
// that it sends is trusted.
#include <proto/netcdf.pb.h>

#include <algorithm>
#include <limits>
#include <new>

#include "core/storage.h"
#include "netcdf/contents.h"
#include "netcdf/helper_process.h"

namespace tracery::detail::inline io::netcdf {
namespace {

constexpr std::int64_t most_values = std::int64_t{1} << 31;
// A file may declare values that it does not hold. Deflate packs at most 1,032 bytes into one.
constexpr std::int64_t most_values_per_byte = 1032;
constexpr const char* crash = "it is damaged: the netCDF library crashed or hung on it";

template <class Owner>
Attributes attributes_of(const Owner& owner) {
  Attributes attributes;
  for (const auto& attribute : owner.attributes()) attributes[attribute.name()] = attribute.value();
  return attributes;
}

DType dtype_of(const proto::NetcdfVariable& variable, const Attributes& attributes) {
  if (variable.type() == proto::NetcdfVariable::REAL) return DType::f64;
  const auto marker = attributes.find("dtype");
  if (marker != attributes.end() && marker->second == "bool") return DType::boolean;
  return variable.type() == proto::NetcdfVariable::UNSIGNED ? DType::u32 : DType::i64;
}

class Receiver {
 public:
  Receiver(HelperProcess& helper, std::int64_t file_size)
      : helper_(helper), file_size_(file_size) {}

  Groups receive() {
    const proto::NetcdfFile contents = receive_description();
    Groups groups;
    for (const proto::NetcdfGroup& group : contents.groups()) {
      groups.push_back({group.name(), attributes_of(group)});
      for (const auto& variable : group.variables()) {
        groups.back().fields.push_back(field_of(variable));
      }
    }
    for (Group& group : groups) {
      for (Field& field : group.fields) {
        if (!field.texts) receive_numbers(field);
      }
    }
    return groups;
  }

 private:
  void count(double values) {
    values_ += values;
    if (values_ > most_values) {
      helper_.fail("it is past the limit of " + std::to_string(most_values) + " values");
    }
    if (values_ > static_cast<double>(most_values_per_byte * file_size_)) {
      helper_.fail("it is damaged: it declares more values than a file of its size can hold");
    }
  }

  proto::NetcdfFile receive_description() {
    std::uint64_t size = 0;
    helper_.receive({reinterpret_cast<char*>(&size), sizeof size});
    if (size > std::numeric_limits<int>::max()) helper_.fail(crash);
    // Text is never compressed, but many labels could point to one string.
    count(static_cast<double>(size) / sizeof(Word));
    std::string bytes(size, '\0');
    helper_.receive(bytes);
    proto::NetcdfFile contents;
    if (!contents.ParseFromString(bytes) || contents.groups().empty()) helper_.fail(crash);
    return contents;
  }

  Field field_of(const proto::NetcdfVariable& variable) {
    if (variable.dims_size() != variable.shape_size()) helper_.fail(crash);
    if (std::cmp_greater(variable.dims_size(), Shape::max_rank)) {
      helper_.fail("'" + variable.name() + "' is past the limit of " +
                   std::to_string(Shape::max_rank) + " dimensions");
    }
    Field field{variable.name(), {variable.dims().begin(), variable.dims().end()}};
    field.attributes = attributes_of(variable);
    field.dtype = dtype_of(variable, field.attributes);
    double values = 1;
    for (const std::uint64_t length : variable.shape()) {
      values *= std::max(static_cast<double>(length), 1.0);  // an empty axis excuses no other
    }
    count(values);
    for (const std::uint64_t length : variable.shape()) {
      field.shape.push_back(static_cast<std::int64_t>(length));
    }
    if (variable.type() == proto::NetcdfVariable::TEXT) {
      if (variable.texts_size() != field.shape.elements()) helper_.fail(crash);
      field.texts.emplace(variable.texts().begin(), variable.texts().end());
    }
    return field;
  }

  void receive_numbers(Field& field) {
    const NewArray array({field.dtype, field.shape});
    const std::span<Word> words(array.words, field.shape.elements());
    helper_.receive({reinterpret_cast<char*>(words.data()), words.size_bytes()});
    if (field.dtype == DType::boolean) {
      for (Word& word : words) word = word != 0 ? 1 : 0;
    }
    field.values = array.array;
  }

  HelperProcess& helper_;
  std::int64_t file_size_;
  double values_ = 0;
};

}  // namespace

Groups decode(const Descriptor& file, std::vector<std::string> wanted, const std::string& name) {
  wanted.insert(wanted.begin(), "read");
  HelperProcess helper(wanted, file, "cannot read '" + name + "'", crash);
  try {
    return Receiver(helper, file.size()).receive();
  } catch (const std::bad_alloc&) {
    helper.fail("its draws do not fit in memory");
  }
}

}  // namespace tracery::detail::inline io::netcdf
