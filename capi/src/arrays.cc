#include "arrays.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "core/origin.h"
#include "core/storage.h"
#include "data/entries.h"
#include "errors.h"

namespace tracery::detail::inline capi {
namespace {

using Texts = std::vector<const char*>;

class Result : public tracery_arrays {
 public:
  explicit Result(netcdf::Groups groups) : tracery_arrays{}, groups_(std::move(groups)) {
    for (const netcdf::Group& group : groups_) {
      for (const netcdf::Field& field : group.fields) views_.push_back(view_of(group, field));
    }
    count = views_.size();
    arrays = views_.data();
    attributes = listed(groups_[0].attributes);
  }

 private:
  tracery_array view_of(const netcdf::Group& group, const netcdf::Field& field) {
    const int type = field.texts                     ? TRACERY_TEXT
                     : field.dtype == DType::f64     ? TRACERY_REAL
                     : field.dtype == DType::boolean ? TRACERY_FLAG
                                                     : TRACERY_INTEGER;
    const void* const values = field.texts ? static_cast<const void*>(listed(*field.texts))
                               : field.values.has_value() ? packed_words(field.values)
                                                          : nullptr;
    return {field.name.c_str(),
            type,
            field.shape.rank(),
            field.shape.begin(),
            values,
            group.name.c_str(),
            listed(field.dims),
            listed(field.attributes)};
  }

  const char* const* listed(const std::vector<std::string>& strings) {
    Texts& list = lists_.emplace_back();
    for (const std::string& string : strings) list.push_back(string.c_str());
    return list.data();
  }

  const char* const* listed(const netcdf::Attributes& pairs) {
    Texts& list = lists_.emplace_back();
    for (const auto& [name, value] : pairs) list.insert(list.end(), {name.c_str(), value.c_str()});
    list.push_back(nullptr);
    return list.data();
  }

  netcdf::Groups groups_;
  std::deque<Texts> lists_;
  std::vector<tracery_array> views_;
};

std::span<const tracery_array> each_of(const tracery_arrays& arrays) {
  return {arrays.count == 0 ? nullptr : given(arrays.arrays, "arrays"), arrays.count};
}

// Checks all but the values themselves.
Shape shape_of(const tracery_array& array, std::int64_t most_elements) {
  const auto require = [&](bool holds, const std::string& fault) {
    if (!holds) throw BadArgument(text("the array '", given(array.name, "name"), "' ", fault));
  };
  given(array.name, "name");
  require(array.type >= TRACERY_REAL && array.type <= TRACERY_TEXT,
          text("has the unknown type ", array.type));
  require(array.rank >= 0 && (array.rank == 0 || array.shape != nullptr), "has no shape");
  require(array.type != TRACERY_TEXT || array.rank == 1, "is text, which must have one axis");
  double size = 1;
  const std::span<const std::int64_t> extents(array.shape, array.rank);
  for (const std::int64_t extent : extents) {
    require(extent >= 0, text("has an axis of length ", extent));
    size *= static_cast<double>(extent);
  }
  require(size <= static_cast<double>(most_elements),
          text("is past the limit of ", most_elements, " elements"));
  require(size == 0 || array.values != nullptr, "has no values");
  return Shape(extents);
}

Array numbers_of(const tracery_array& array, const Shape& shape) {
  const NewArray copy({array.type == TRACERY_REAL ? DType::f64 : DType::i64, shape});
  if (shape.elements() > 0) std::memcpy(copy.words, array.values, shape.elements() * sizeof(Word));
  return array.type == TRACERY_FLAG ? copy.array != 0 : copy.array;
}

std::span<const char* const> texts_of(const tracery_array& array, const Shape& shape) {
  return {static_cast<const char* const*>(array.values), static_cast<std::size_t>(shape[0])};
}

netcdf::Attributes attributes_in(const char* const* list) {
  netcdf::Attributes attributes;
  for (; list != nullptr && *list != nullptr; list += 2)
    attributes[list[0]] = given(list[1], "attributes");
  return attributes;
}

}  // namespace

Data data_of(const tracery_arrays& arrays) {
  DataEntries entries;
  for (const tracery_array& array : each_of(arrays)) {
    const Shape shape = shape_of(array, Data::max_elements);
    entries.emplace_back(array.name, array.type == TRACERY_TEXT
                                         ? column_of_text(texts_of(array, shape))
                                         : DataEntry{numbers_of(array, shape)});
  }
  return DataAccess::of_columns(std::move(entries), "the given data");
}

netcdf::Groups groups_of(const tracery_arrays& arrays) {
  netcdf::Groups groups{{.attributes = attributes_in(arrays.attributes)}};
  for (const tracery_array& array : each_of(arrays)) {
    const Shape shape = shape_of(array, Array::max_size);
    netcdf::Field field{
        .name = array.name, .shape = shape, .attributes = attributes_in(array.attributes)};
    for (int axis = 0; axis < array.rank; ++axis)
      field.dims.emplace_back(given(given(array.dims, "dims")[axis], "dims"));
    if (array.type == TRACERY_TEXT) {
      field.texts.emplace();
      for (const char* label : texts_of(array, shape))
        field.texts->emplace_back(given(label, "values"));
    } else {
      field.values = numbers_of(array, shape);
      field.dtype = field.values.dtype();
    }
    const std::string name = given(array.group, "group");
    const auto group = std::ranges::find(groups, name, &netcdf::Group::name);
    (group != groups.end() ? *group : groups.emplace_back(netcdf::Group{name}))
        .fields.push_back(std::move(field));
  }
  return groups;
}

const tracery_arrays* hand_out(netcdf::Groups groups) { return new Result(std::move(groups)); }

}  // namespace tracery::detail::inline capi

const tracery_array* tracery_find(const tracery_arrays* arrays, const char* group,
                                  const char* name) {
  const auto same = [](const char* a, const char* b) {
    return a != nullptr && b != nullptr && std::strcmp(a, b) == 0;
  };
  for (std::size_t i = 0; arrays != nullptr && i < arrays->count; ++i) {
    const tracery_array& array = arrays->arrays[i];
    if (same(array.group, group) && same(array.name, name)) return &array;
  }
  return nullptr;
}

void tracery_free_arrays(const tracery_arrays* result) {
  delete static_cast<const tracery::detail::Result*>(result);
}
