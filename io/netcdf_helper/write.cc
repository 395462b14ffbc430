// Defines all of a file's groups and variables, and then fills them a chunk at a time.
#include <netcdf.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <unordered_map>
#include <vector>

#include "helper.h"
#include "support/system.h"

namespace tracery::netcdf_helper {
namespace {

using Sizes = std::vector<std::size_t>;
using Description = proto::NetcdfVariable;

constexpr std::size_t most_values_per_chunk = std::size_t{1} << 17;

// The library's own code for a full disk says just "HDF error".
void check(int status) {
  if (status == NC_NOERR) return;
  const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  fail(is_full ? std::strerror(errno) : nc_strerror(status));
}

nc_type stored_type(const Description& variable) {
  switch (variable.type()) {
    case Description::INTEGER:
      return NC_INT64;
    case Description::UNSIGNED:
      return NC_UINT;
    case Description::BYTE:
      return NC_BYTE;
    case Description::TEXT:
      return NC_STRING;
    default:
      return NC_DOUBLE;
  }
}

// A chunk's values are consecutive in row-major order. The chunks along an axis are about equally
// full, since the last takes as much room as the others.
Sizes chunk_of(const Description& variable) {
  Sizes chunk(variable.shape().begin(), variable.shape().end());
  std::size_t room = most_values_per_chunk;
  for (auto length = chunk.rbegin(); length != chunk.rend(); ++length) {
    const std::size_t pieces = (*length + room - 1) / room;
    *length = (*length + pieces - 1) / pieces;
    room = pieces > 1 ? 1 : room / *length;
  }
  return chunk;
}

// To netCDF, names are the same if Unicode has one normal form for them.
template <class Define>
void define_as(std::string& name, const Define& define) {
  int status = 0;
  while ((status = define(name.c_str())) == NC_ENAMEINUSE) name += '_';
  check(status);
}

template <class Owner>
void put_attributes(int group, int variable, const Owner& owner) {
  for (const proto::NetcdfAttribute& attribute : owner.attributes()) {
    const std::string& value = attribute.value();
    const char* name = attribute.name().c_str();
    const char* text = value.c_str();
    // Only a string is marked as UTF-8.
    check(std::ranges::all_of(value, [](unsigned char c) { return c < 128; })
              ? nc_put_att_text(group, variable, name, value.size(), text)
              : nc_put_att_string(group, variable, name, 1, &text));
  }
}

struct Defined {
  const Description& variable;
  int group;
  int id;
};

struct Dimension {
  std::string name;
  int id = 0;
};

void define(int file, const proto::NetcdfGroup& group, std::vector<Defined>& defined) {
  int id = file;
  if (!group.name().empty()) check(nc_def_grp(file, group.name().c_str(), &id));
  put_attributes(id, NC_GLOBAL, group);
  std::unordered_map<std::string, Dimension> dimensions;
  for (const Description& variable : group.variables()) {
    const int rank = variable.dims_size();
    std::vector<int> ids;
    for (int axis = 0; axis < rank; ++axis) {
      const std::string& dim = variable.dims(axis);
      const auto [entry, is_new] = dimensions.try_emplace(dim, Dimension{dim});
      Dimension& dimension = entry->second;
      if (is_new) {
        define_as(dimension.name, [&](const char* name) {
          return nc_def_dim(id, name, variable.shape(axis), &dimension.id);
        });
      }
      ids.push_back(dimension.id);
    }
    int own = 0;
    const bool is_coordinate = rank == 1 && variable.dims(0) == variable.name();
    std::string stored = is_coordinate ? dimensions[variable.name()].name : variable.name();
    define_as(stored, [&](const char* name) {
      return nc_def_var(id, name, stored_type(variable), rank, ids.data(), &own);
    });
    // Every reader verifies these checksums. Only chunks can have them, and a scalar has no chunks.
    if (variable.has_numbers() && rank > 0) {
      check(nc_def_var_chunking(id, own, NC_CHUNKED, chunk_of(variable).data()));
      check(nc_def_var_fletcher32(id, own, NC_FLETCHER32));
    }
    put_attributes(id, own, variable);
    defined.push_back({variable, id, own});
  }
}

void fill_numbers(const Defined& to) {
  const Sizes shape(to.variable.shape().begin(), to.variable.shape().end());
  const Sizes chunk = chunk_of(to.variable);
  Sizes start(shape.size());
  Sizes count(shape.size());
  std::vector<long long> words;
  for (bool has_more = true; has_more;) {
    std::size_t size = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      size *= count[axis] = std::min(chunk[axis], shape[axis] - start[axis]);
    }
    words.resize(size);
    receive(words.data(), size * sizeof(long long));
    check(to.variable.type() == Description::REAL
              ? nc_put_vara(to.group, to.id, start.data(), count.data(), words.data())
              : nc_put_vara_longlong(to.group, to.id, start.data(), count.data(), words.data()));
    has_more = false;
    for (std::size_t axis = shape.size(); !has_more && axis-- > 0;) {
      start[axis] += chunk[axis];
      has_more = start[axis] < shape[axis];
      if (!has_more) start[axis] = 0;
    }
  }
}

void fill_texts(const Defined& to) {
  std::vector<const char*> texts;
  for (const std::string& text : to.variable.texts()) texts.push_back(text.c_str());
  check(nc_put_var_string(to.group, to.id, texts.data()));
}

}  // namespace

void write_file() {
  const proto::NetcdfFile contents = receive_contents();
  // Chunks are written whole, and a cache for each variable would only hold on to them.
  check(nc_set_chunk_cache(1, 1, 1));
  // libnetcdf takes some paths for URLs, and rewrites others, so it never sees the user's.
  const std::string alias = detail::os::path_of_descriptor(file_descriptor);
  int file = 0;
  int ignored = 0;
  errno = 0;
  check(nc_create(alias.c_str(), NC_NETCDF4 | NC_CLOBBER, &file));
  check(nc_set_fill(file, NC_NOFILL, &ignored));
  std::vector<Defined> defined;
  for (const proto::NetcdfGroup& group : contents.groups()) define(file, group, defined);
  for (const Defined& to : defined) {
    if (to.variable.has_numbers()) fill_numbers(to);
    if (!to.variable.texts().empty()) fill_texts(to);
  }
  check(nc_sync(file));  // a failure that is left to `nc_close` crashes it
  check(nc_close(file));
  send(proto::NetcdfFile());
}

}  // namespace tracery::netcdf_helper
