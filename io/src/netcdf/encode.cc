// Writes groups through libnetcdf, in a child process.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "core/src/array_node.h"
#include "io/src/netcdf/child.h"
#include "io/src/netcdf/contents.h"
#include "io/src/netcdf/library.h"
#include "io/src/netcdf/spool.h"

namespace tracery::detail::netcdf {
namespace {

nc_type stored_type(const Field& field) {
  if (field.texts) return NC_STRING;
  if (field.dtype == DType::boolean) return NC_BYTE;
  if (field.dtype == DType::u32) return NC_UINT;
  return field.dtype == DType::i64 ? NC_INT64 : NC_DOUBLE;
}

class Encoder {
 public:
  Encoder(const Library& nc, const Parent& parent, int spool)
      : nc_(nc), parent_(parent), spool_(spool) {}

  void write(const Groups& groups, const std::string& path) {
    int file = 0;
    int ignored = 0;
    check(nc_.create(path.c_str(), NC_NETCDF4 | NC_CLOBBER, &file));
    check(nc_.set_fill(file, NC_NOFILL, &ignored));
    std::vector<Defined> defined;
    for (const Group& group : groups) define(file, group, defined);
    for (const Defined& variable : defined) fill(variable);
    check(nc_.sync(file));  // a failure that is left to `close` crashes it
    check(nc_.close(file));
  }

 private:
  struct Defined {
    const Field& field;
    int group;
    int id;
  };
  struct Dimension {
    std::string name;
    int id = 0;
  };

  // The library's own code for a full disk says just "HDF error".
  void check(int status) const {
    if (status == NC_NOERR) return;
    const bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    parent_.fail(is_full ? std::strerror(errno) : nc_.strerror(status));
  }

  // To netCDF, names are the same if Unicode has one normal form for them.
  template <class Define>
  void define_as(std::string& name, const Define& define) const {
    int status = 0;
    while ((status = define(name.c_str())) == NC_ENAMEINUSE) name += '_';
    check(status);
  }

  void put(int group, int variable, const Attributes& attributes) const {
    for (const auto& [name, value] : attributes) {
      const char* text = value.c_str();
      // Only a string is marked as UTF-8.
      check(std::ranges::all_of(value, absl::ascii_isascii)
                ? nc_.put_att_text(group, variable, name.c_str(), value.size(), text)
                : nc_.put_att_string(group, variable, name.c_str(), 1, &text));
    }
  }

  void define(int file, const Group& group, std::vector<Defined>& defined) const {
    int id = file;
    if (!group.name.empty()) check(nc_.def_grp(file, group.name.c_str(), &id));
    put(id, NC_GLOBAL, group.attributes);
    std::unordered_map<std::string, Dimension> dimensions;
    for (const Field& field : group.fields) {
      std::vector<int> ids;
      for (const std::string& dim : field.dims) {
        const auto [entry, is_new] = dimensions.try_emplace(dim, Dimension{dim});
        Dimension& dimension = entry->second;
        if (is_new) {
          define_as(dimension.name, [&](const char* name) {
            return nc_.def_dim(id, name, field.shape[ids.size()], &dimension.id);
          });
        }
        ids.push_back(dimension.id);
      }
      int variable = 0;
      std::string stored = field.is_coordinate() ? dimensions[field.name].name : field.name;
      define_as(stored, [&](const char* name) {
        return nc_.def_var(id, name, stored_type(field), field.shape.rank(), ids.data(), &variable);
      });
      put(id, variable, field.attributes);
      if (field.dtype == DType::boolean) put(id, variable, {{"dtype", "bool"}});  // as xarray does
      defined.push_back({field, id, variable});
    }
  }

  void put(const Defined& to, const Shape& first, const Shape& count, const Word* words) const {
    std::array<std::size_t, Shape::max_rank> starts{};
    std::array<std::size_t, Shape::max_rank> counts{};
    std::copy(first.begin(), first.end(), starts.begin());
    std::copy(count.begin(), count.end(), counts.begin());
    check(to.field.dtype == DType::f64
              ? nc_.put_vara_double(to.group, to.id, starts.data(), counts.data(),
                                    reinterpret_cast<const double*>(words))
              : nc_.put_vara_longlong(to.group, to.id, starts.data(), counts.data(),
                                      reinterpret_cast<const long long*>(words)));
  }

  void fill(const Defined& variable) {
    const Field& field = variable.field;
    if (field.shape.elements() == 0) return;
    if (field.texts) {
      std::vector<const char*> texts;
      for (const std::string& text : *field.texts) texts.push_back(text.c_str());
      check(nc_.put_var_string(variable.group, variable.id, texts.data()));
    }
    if (field.values.has_value()) put(variable, {}, field.shape, packed_words(field.values));
    for (const Slab& slab : field.slabs) {
      const Shape count = field.shape.with(0, 1).with(1, slab.draws);
      read(slab.offset, count.elements());
      put(variable, {slab.chain, slab.first_draw}, count, buffer_.data());
    }
  }

  void read(std::int64_t offset, std::int64_t words) {
    buffer_.resize(words);
    char* bytes = reinterpret_cast<char*>(buffer_.data());
    const std::int64_t size = words * static_cast<std::int64_t>(sizeof(Word));
    for (std::int64_t done = 0; done < size;) {
      const ssize_t count = pread(spool_, bytes + done, size - done, offset + done);
      if (count <= 0) parent_.fail("the draws could not be read back from the disk");
      done += count;
    }
  }

  const Library& nc_;
  const Parent& parent_;
  int spool_;
  std::vector<Word> buffer_;
};

}  // namespace

void encode(const Groups& groups, const Spool& spool, const std::string& temporary_path,
            const std::string& path) {
  const Library& nc = library();
  for (const Group& group : groups) {
    for (const Field& field : group.fields) {
      if (field.values.has_value())
        packed_words(field.values);  // takes a lock, so not in the child
    }
  }
  // libnetcdf takes some names for URLs, and rewrites others, so it never sees the user's.
  const Descriptor file(temporary_path, O_RDWR, path);
  const std::string alias = "/proc/self/fd/" + std::to_string(file.number());
  const Child child("cannot write '" + path + "'", "the netCDF library crashed",
                    {file.number(), spool.descriptor()}, [&](const Parent& parent) {
                      errno = 0;
                      Encoder(nc, parent, spool.descriptor()).write(groups, alias);
                    });
  child.wait();
}

}  // namespace tracery::detail::netcdf
