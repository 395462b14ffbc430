// A saved treedef, or the nodes of one, which are then given a correct checksum.
#include <google/protobuf/io/coded_stream.h>
#include <tracery/handlers/trace.h>
#include <tracery/pytree/frozen_dict.h>
#include <tracery/pytree/serialize.h>
#include <zlib.h>

#include <array>

#include "fuzz/fuzz.h"
#include "pytree/nodes.h"
#include "pytree/structs.h"

namespace tracery::fuzz {
namespace {

// A SavedTreeDef of tree_def.proto.
std::string sealed(std::string_view nodes) {
  using Out = google::protobuf::io::CodedOutputStream;
  std::array<std::uint8_t, 10> number{};
  std::string bytes = "\x08\x01\x12";
  bytes.append(number.data(), Out::WriteVarint64ToArray(nodes.size(), number.data()));
  bytes.append(nodes).push_back('\x1d');
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(nodes.data()), nodes.size());
  return bytes.append(number.data(), Out::WriteLittleEndian32ToArray(checksum, number.data()));
}

tree::TreeDef deserialize(std::string_view bytes) {
  return tree::deserialize<testing::Layer, testing::Family, Trace>(bytes);
}

}  // namespace

void read(std::string_view bytes) {
  tree::TreeDef def;
  if (!succeeds([&] { def = deserialize(bytes); })) def = deserialize(sealed(bytes));

  const std::string saved = tree::serialize(def);
  expect(succeeds([&] { expect(tree::serialize(deserialize(saved)) == saved, "it changed"); }),
         "it is refused when saved again");
  expect(def.paths().size() == def.num_leaves(), "a leaf has no path");
  expect(tree::TreeDef::from_node_data(def.node_data(), def.children()).hash() == def.hash(),
         "it differs from its parts");
  expect(!tree::to_string(def).empty(), "it prints as nothing");
}

}  // namespace tracery::fuzz
