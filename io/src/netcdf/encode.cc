// Hands groups to the helper, which writes them.
#include <proto/netcdf.pb.h>

#include "core/storage.h"
#include "netcdf/checksum.h"
#include "netcdf/contents.h"
#include "netcdf/helper_process.h"

namespace tracery::detail::inline io::netcdf {
namespace {

proto::NetcdfVariable::Type stored_type(const Field& field) {
  if (field.texts) return proto::NetcdfVariable::TEXT;
  if (field.dtype == DType::boolean) return proto::NetcdfVariable::BYTE;
  if (field.dtype == DType::u32) return proto::NetcdfVariable::UNSIGNED;
  return field.dtype == DType::i64 ? proto::NetcdfVariable::INTEGER : proto::NetcdfVariable::REAL;
}

bool has_numbers(const Field& field) {
  return field.shape.elements() > 0 && (field.values.has_value() || field.blocks);
}

template <class Owner>
void describe(const Attributes& attributes, Owner& out) {
  for (const auto& [name, value] : attributes) {
    proto::NetcdfAttribute& attribute = *out.add_attributes();
    attribute.set_name(name);
    attribute.set_value(value);
  }
}

void describe_field(const Field& field, proto::NetcdfVariable& out) {
  out.set_name(field.name);
  out.set_type(stored_type(field));
  for (const std::string& dim : field.dims) out.add_dims(dim);
  for (const std::int64_t length : field.shape) out.add_shape(length);
  describe(field.attributes, out);
  if (field.dtype == DType::boolean) describe({{"dtype", "bool"}}, out);  // as xarray does
  if (field.texts) {
    for (const std::string& text : *field.texts) out.add_texts(text);
  }
  out.set_has_numbers(has_numbers(field));
}

std::string description_of(const Groups& groups) {
  proto::NetcdfFile contents;
  for (const Group& group : groups) {
    proto::NetcdfGroup& out = *contents.add_groups();
    out.set_name(group.name);
    describe(group.attributes, out);
    for (const Field& field : group.fields) describe_field(field, *out.add_variables());
  }
  return contents.SerializeAsString();
}

}  // namespace

void encode(const Groups& groups, const Descriptor& file, const std::string& name) {
  HelperProcess helper({"write"}, file, "cannot write '" + name + "'",
                       "the netCDF library crashed");
  const std::string description = description_of(groups);
  std::uint64_t size = description.size();
  const std::span<char> bytes_of_size(reinterpret_cast<char*>(&size), sizeof size);
  helper.send({bytes_of_size.data(), bytes_of_size.size()});
  helper.send(description);
  const auto send = [&](const Array& numbers) {
    helper.send({reinterpret_cast<const char*>(packed_words(numbers)),
                 static_cast<std::size_t>(numbers.size()) * sizeof(Word)});
  };
  for (const Group& group : groups) {
    for (const Field& field : group.fields) {
      if (has_numbers(field)) field.blocks ? field.blocks(send) : send(field.values);
    }
  }
  helper.receive(bytes_of_size);  // of its empty answer
  append_checksum(file, name);
}

}  // namespace tracery::detail::inline io::netcdf
