#include "netcdf/observed_rows.h"

#include <algorithm>

#include "core/storage.h"
#include "netcdf/layout.h"

namespace tracery::detail::inline io::netcdf {
namespace {

using Positions = std::vector<std::int64_t>;

// How a site's entries divide. The axes from `first` up to `last` are those along which that
// changes. They become one dimension, and positions in it count in row-major order.
struct Division {
  Shape shape;
  int first = 0;
  int last = 0;
  Positions counted{};
  Positions others{};
  std::string dim{};
  // For all of the positions: the dimension's own, and one for each axis if it joins several.
  std::vector<Field> coordinates{};

  std::int64_t length() const { return shape.first(last).drop_first(first).elements(); }
};

bool changes_along(const std::vector<bool>& flags, const Shape& shape, int axis) {
  const std::int64_t stride = shape.drop_first(axis + 1).elements();
  for (std::int64_t i = 0; i < std::ssize(flags); ++i) {
    if (i / stride % shape[axis] > 0 && flags[i] != flags[i - stride]) return true;
  }
  return false;
}

Division division_of(const std::vector<bool>& flags, const Shape& shape) {
  Division division{shape, 0, shape.rank()};
  while (!changes_along(flags, shape, division.first)) ++division.first;
  while (!changes_along(flags, shape, division.last - 1)) --division.last;
  const std::int64_t stride = shape.drop_first(division.last).elements();
  for (std::int64_t i = 0; i < division.length(); ++i) {
    (flags[i * stride] ? division.counted : division.others).push_back(i);
  }
  return division;
}

// Sees the numbers as [any, length, width], and keeps those positions of the middle axis.
Array taken(const Array& numbers, std::int64_t length, std::int64_t width, const Positions& kept) {
  const std::int64_t runs = numbers.size() / (length * width);
  const NewArray part({numbers.dtype(), {runs * std::ssize(kept) * width}});
  const Word* const all = packed_words(numbers);
  Word* next = part.words;
  for (std::int64_t run = 0; run < runs; ++run) {
    for (const std::int64_t i : kept)
      next = std::copy_n(all + (run * length + i) * width, width, next);
  }
  return part.array;
}

// With the axes from `first` up to `last` joined as `dim`, and only those positions of it.
Field part_of(Field field, int first, int last, const std::string& dim, const Positions& kept) {
  const std::int64_t length = field.shape.first(last).drop_first(first).elements();
  const std::int64_t width = field.shape.drop_first(last).elements();
  field.shape = field.shape.first(first) + Shape{std::ssize(kept)} + field.shape.drop_first(last);
  field.dims.erase(field.dims.begin() + first + 1, field.dims.begin() + last);
  field.dims[first] = dim;
  if (width == 0) return field;
  if (field.texts) {
    std::vector<std::string> texts;
    texts.reserve(kept.size());
    for (const std::int64_t i : kept) texts.push_back((*field.texts)[i]);
    field.texts = std::move(texts);
  } else if (field.blocks) {
    field.blocks = [=, whole = field.blocks](const TakeBlock& take) {
      whole([&](const Array& block) { take(taken(block, length, width, kept)); });
    };
  } else {
    field.values = taken(field.values, length, width, kept);
  }
  return field;
}

int draw_axes(const Field& field) {
  return !field.dims.empty() && field.dims[0] == chain_dim ? 2 : 0;
}

const Field& coordinate_in(const Group& group, const std::string& dim) {
  return *std::ranges::find(group.fields, dim, &Field::name);
}

class Divider {
 public:
  Divider(RowGroups& groups, GroupMaker& maker) : groups_(groups), maker_(maker) {}

  void add(const Field& site, const std::vector<bool>& flags) {
    divisions_.emplace(site.name, division_of(flags, site.shape.drop_first(2)));
  }

  void divide() {
    if (divisions_.empty()) return;
    for (const Field& site : groups_.likelihood.fields) {
      if (divisions_.contains(site.name)) name_dim(site, divisions_.at(site.name));
    }
    groups_.unobserved.fields = fields_of(groups_.replicated, &Division::others);
    for (Group* group : {&groups_.observed, &groups_.likelihood, &groups_.replicated}) {
      group->fields = fields_of(*group, &Division::counted);
    }
  }

 private:
  const Division* division_for(const Field& field) const {
    const auto found = divisions_.find(field.name);
    if (found == divisions_.end()) return nullptr;
    const Shape own = field.shape.drop_first(draw_axes(field));
    const Shape& shape = found->second.shape;
    return own.rank() >= shape.rank() && own.first(shape.rank()) == shape ? &found->second
                                                                          : nullptr;
  }

  // A plate keeps its name if every site on it has the same rows.
  bool is_shared(const std::string& dim, const Positions& counted) const {
    const auto agrees = [&](const Field& field) {
      if (field.is_coordinate() || std::ranges::count(field.dims, dim) == 0) return true;
      const Division* other = division_for(field);
      return other != nullptr && other->last == other->first + 1 &&
             field.dims[draw_axes(field) + other->first] == dim && other->counted == counted;
    };
    return std::ranges::all_of(groups_.observed.fields, agrees) &&
           std::ranges::all_of(groups_.likelihood.fields, agrees) &&
           std::ranges::all_of(groups_.replicated.fields, agrees);
  }

  // Without spaces, which separate the names in the attribute `coordinates`.
  std::string new_name(const Field& site, const std::string& what) {
    std::string name = what.starts_with(site.name + "_dim_") ? what : site.name + "_" + what;
    std::ranges::replace(name, ' ', '_');
    return name == what ? name : maker_.claim(name);
  }

  void name_dim(const Field& site, Division& division) {
    const auto axis_of = [&](int axis) -> const Field& {
      return coordinate_in(groups_.likelihood, site.dims[2 + axis]);
    };
    if (division.last == division.first + 1) {
      Field& own = division.coordinates.emplace_back(axis_of(division.first));
      if (!is_shared(own.name, division.counted)) own.name = new_name(site, own.name);
      division.dim = own.name;
      return;
    }
    division.dim = new_name(site, "entry");
    division.coordinates.push_back(counting_coordinate(division.dim, division.length()));
    Positions along(division.length());
    for (int axis = division.first; axis < division.last; ++axis) {
      const std::int64_t stride =
          division.shape.first(division.last).drop_first(axis + 1).elements();
      for (std::int64_t i = 0; i < std::ssize(along); ++i) {
        along[i] = i / stride % division.shape[axis];
      }
      Field labels = part_of(axis_of(axis), 0, 1, division.dim, along);
      labels.name = new_name(site, labels.name);
      division.coordinates.push_back(std::move(labels));
    }
  }

  // A site that is not divided goes with the counted rows.
  std::vector<Field> fields_of(const Group& group, Positions Division::* side) const {
    std::vector<Field> fields;
    std::map<std::string, Field> coordinates;
    for (const Field& field : group.fields) {
      const Division* division = division_for(field);
      if (field.is_coordinate() || (division == nullptr && side != &Division::counted)) continue;
      fields.push_back(division == nullptr ? field : divided(field, *division, side, coordinates));
      for (const std::string& dim : fields.back().dims) {
        if (!coordinates.contains(dim)) coordinates[dim] = coordinate_in(group, dim);
      }
    }
    for (auto& entry : coordinates) fields.push_back(std::move(entry.second));
    return fields;
  }

  static Field divided(const Field& field, const Division& division, Positions Division::* side,
                       std::map<std::string, Field>& coordinates) {
    const int before = draw_axes(field);
    Field part = part_of(field, before + division.first, before + division.last, division.dim,
                         division.*side);
    for (const Field& whole : division.coordinates) {
      coordinates[whole.name] = part_of(whole, 0, 1, division.dim, division.*side);
      if (whole.name == division.dim) continue;
      std::string& names = part.attributes["coordinates"];
      names += (names.empty() ? "" : " ") + whole.name;
    }
    return part;
  }

  RowGroups& groups_;
  GroupMaker& maker_;
  std::map<std::string, Division> divisions_;  // by the site's stored name
};

}  // namespace

void keep_counted_rows(RowGroups& groups, const std::vector<std::vector<bool>>& counted,
                       GroupMaker& maker) {
  Divider divider(groups, maker);
  std::vector<Field>& sites = groups.likelihood.fields;
  for (std::size_t i = counted.size(); i-- > 0;) {
    const std::int64_t count = std::ranges::count(counted[i], true);
    if (count == 0) {
      sites.erase(sites.begin() + static_cast<std::ptrdiff_t>(i));
    } else if (count < std::ssize(counted[i])) {
      divider.add(sites[i], counted[i]);
    }
  }
  divider.divide();
}

}  // namespace tracery::detail::inline io::netcdf
