#include "pytree/parts.h"

#include <proto/tree_def.pb.h>
#include <tracery/pytree/detail/custom_data.h>
#include <tracery/support/error.h>

namespace tracery::tree::detail {
namespace {

void require_sound(bool holds) {
  if (!holds) throw Error("the static data of a node is damaged");
}

}  // namespace

std::string PartWriter::bytes() const {
  proto::TreeNodeData data;
  for (const std::string& part : parts_) data.add_aux(part);
  return data.SerializeAsString();
}

PartReader::PartReader(std::string_view bytes) {
  proto::TreeNodeData data;
  require_sound(data.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  parts_.assign(data.aux().begin(), data.aux().end());
}

std::string PartReader::text() {
  require_sound(next_ < parts_.size());
  return std::move(parts_[next_++]);
}

std::int64_t PartReader::number(std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  require_sound(decode_number(text(), value) && value >= least && value <= most);
  return value;
}

void PartReader::require_end() const { require_sound(next_ == parts_.size()); }

}  // namespace tracery::tree::detail
