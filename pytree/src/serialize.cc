// Writes and reads the format of tree_def.proto. No count in the bytes sizes an allocation.
#include <absl/strings/str_cat.h>
#include <proto/tree_def.pb.h>
#include <tracery/pytree/serialize.h>
#include <zlib.h>

#include "assembler.h"
#include "text.h"

namespace tracery::tree {
namespace detail {
namespace {

constexpr std::uint32_t format_version = 1;
// The format stores NodeKind's own numbers.
constexpr auto last_kind = static_cast<std::uint32_t>(NodeKind::dataclass);
static_assert(last_kind == 9);

std::uint32_t checksum(const std::string& bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

void check_size(const char* context, std::size_t size) {
  if (size <= max_serialized_bytes) return;
  throw Error(
      absl::StrCat(context, size, " bytes are more than the limit of ", max_serialized_bytes));
}

void write_data(Entries entries, std::size_t position, proto::TreeNodeData& out) {
  const Entry& node = entries[position];
  if (is_dict(node.kind)) {
    for (const Key& key : child_keys(node)) {
      key.has_name() ? out.add_key_names(key.name()) : out.add_key_numbers(key.number());
    }
    return;
  }
  out.set_name(std::string(node.data->name()));
  std::vector<std::string> parts;
  if (!node.data->encode(parts)) {
    throw Error(
        absl::StrCat("tree::serialize: the static data of the node ", out.name(), " ",
                     describe_place(path_to(entries, position)),
                     " cannot be saved: its type needs the members serialize and deserialize"));
  }
  for (std::string& part : parts) out.add_aux(std::move(part));
}

std::shared_ptr<const StaticData> read_data(NodeKind kind, const proto::TreeNodeData& saved,
                                            const std::vector<Decoder>& decoders) {
  if (is_dict(kind)) {
    std::vector<Key> keys;
    for (const std::string& name : saved.key_names()) keys.push_back(Key::dict(name));
    for (const std::int64_t number : saved.key_numbers()) keys.push_back(Key::dict(number));
    return TreeDefAccess::data(dict_node(kind, std::move(keys)));
  }
  const std::vector<std::string> parts(saved.aux().begin(), saved.aux().end());
  const char* fault = " is not among the types given, as in deserialize<T>(bytes)";
  for (const Decoder& decoder : decoders) {
    if (decoder.kind != kind || decoder.name != saved.name()) continue;
    if (auto data = decoder.decode(decoder.name, parts)) return data;
    fault = " was saved with other fields or static data than its type has";
  }
  throw Error("the node " + shorten(quote(saved.name())) + fault);
}

proto::TreeNodes unwrap(std::string_view bytes) {
  check_size("", bytes.size());
  proto::SavedTreeDef saved;
  if (!saved.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || saved.version() == 0) {
    throw Error("the bytes are damaged, or are not a saved treedef");
  }
  if (saved.version() != format_version) {
    throw Error(absl::StrCat("the format has version ", saved.version(),
                             " but this library reads version ", format_version));
  }
  proto::TreeNodes nodes;
  if (checksum(saved.nodes()) != saved.crc32() || !nodes.ParseFromString(saved.nodes()) ||
      nodes.kinds_size() != nodes.arities_size()) {
    throw Error("the bytes are damaged");
  }
  return nodes;
}

TreeDef assemble(const proto::TreeNodes& nodes, const std::vector<Decoder>& decoders) {
  Assembler out;
  int used = 0;
  for (int i = 0; i < nodes.kinds_size(); ++i) {
    if (nodes.kinds(i) > last_kind)
      throw Error(absl::StrCat("there is no node kind ", nodes.kinds(i)));
    const auto kind = static_cast<NodeKind>(nodes.kinds(i));
    std::shared_ptr<const StaticData> data;
    if (is_dict(kind) || is_named(kind)) {
      if (used == nodes.data_size()) throw Error(describe(kind) + " lacks its static data");
      data = read_data(kind, nodes.data(used++), decoders);
    }
    out.add(kind, nodes.arities(i), std::move(data));
  }
  if (used != nodes.data_size()) throw Error("there is static data for no node");
  return std::move(out).finish();
}

}  // namespace

TreeDef deserialize(std::string_view bytes, const std::vector<Decoder>& decoders) {
  try {
    return assemble(unwrap(bytes), decoders);
  } catch (const std::exception& error) {  // users' own `deserialize` may throw anything
    throw Error(absl::StrCat("tree::deserialize: ", error.what()));
  }
}

}  // namespace detail

std::string serialize(const TreeDef& def) {
  const detail::Entries entries = detail::TreeDefAccess::entries(def);
  proto::TreeNodes nodes;
  detail::check_size("tree::serialize: ", entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    nodes.add_kinds(static_cast<std::uint32_t>(entries[i].kind));
    nodes.add_arities(entries[i].arity);
    if (entries[i].data != nullptr) detail::write_data(entries, i, *nodes.add_data());
  }
  detail::check_size("tree::serialize: ", nodes.ByteSizeLong());
  proto::SavedTreeDef saved;
  saved.set_version(detail::format_version);
  saved.set_nodes(nodes.SerializeAsString());
  saved.set_crc32(detail::checksum(saved.nodes()));
  detail::check_size("tree::serialize: ", saved.ByteSizeLong());
  return saved.SerializeAsString();
}

}  // namespace tracery::tree
