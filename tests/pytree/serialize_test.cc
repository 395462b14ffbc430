// Saved treedefs: the golden file, users' static data, and bytes that cannot be trusted.
#include <tracery/pytree/serialize.h>
#include <zlib.h>

#include <fstream>
#include <iterator>

#include "helpers/errors.h"
#include "pytree/nodes.h"
#include "pytree/structs.h"

namespace tracery::testing::serialize_test {
namespace {

using namespace std::string_literals;
using EveryKind = std::tuple<None, std::map<int, double>, std::map<std::string, double>,
                             FrozenDict<double>, Layer, Family>;

tree::TreeDef every_kind() {
  return tree::structure(EveryKind{none,
                                   {{-1, 0}},
                                   {{"σ", 0}},
                                   {{"b", 0}, {"a", 0}},
                                   {"relu", {{}}, 0.1, 0},
                                   {"normal", 0, {}}});
}

std::string golden() {
  std::ifstream in(TRACERY_TESTS_DIR "/pytree/golden/tree_def_v1.pb", std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

TEST(Serialize, AgreesWithTheGoldenFile) {
  EXPECT_EQ(tree::serialize(every_kind()), golden());
  const tree::TreeDef def = tree::deserialize<EveryKind>(golden());
  EXPECT_EQ(def, every_kind());
  EXPECT_EQ(def.hash(), every_kind().hash());
  EXPECT_EQ(def.paths(), every_kind().paths());
}

struct Version {
  bool operator==(const Version&) const = default;
  std::string serialize() const { return std::to_string(number); }
  static Version deserialize(std::string_view text) { return {std::stoi(std::string(text))}; }
  int number = 0;
};

TEST(Serialize, SavesStaticDataOrSaysWhyNot) {
  struct Layer {
    Version version;
    TRACERY_DATACLASS(Layer, (), (version));
  };
  const tree::TreeDef def = tree::structure(Layer{{3}});
  EXPECT_EQ(tree::deserialize<Layer>(tree::serialize(def)), def);
  EXPECT_THAT([&] { tree::deserialize<EveryKind>(tree::serialize(def)); },
              fails_with("'Layer' was saved with other fields"));
  EXPECT_THAT([] { tree::deserialize(golden()); }, fails_with("'Point' is not among the types"));
  EXPECT_THAT([] { tree::serialize(tree::structure(std::pair{1, Branch()})); },
              fails_with("Branch at [1] cannot be saved"));
}

TEST(Deserialize, RefusesEveryCutAndEveryFlippedBit) {
  const std::string bytes = golden();
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    EXPECT_THROW(tree::deserialize<EveryKind>(bytes.substr(0, i)), Error) << i;
    for (int bit = 0; bit < 8; ++bit) {
      std::string damaged = bytes;
      damaged[i] = static_cast<char>(damaged[i] ^ (1 << bit));
      EXPECT_THROW(tree::deserialize<EveryKind>(damaged), Error) << i;
    }
  }
  EXPECT_THAT([] { tree::deserialize("\x08\x02"); }, fails_with("version 2", "reads version 1"));
  EXPECT_THAT([] { tree::deserialize(std::string(tree::max_serialized_bytes + 1, 'x')); },
              fails_with("limit"));
}

// A field of fewer than 16,384 bytes.
std::string field(int number, const std::string& bytes) {
  return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(bytes.size() % 128 + 128),
                     static_cast<char>(bytes.size() / 128)} +
         bytes;
}

// Reads nodes under a correct checksum.
auto reading(const std::string& kinds, const std::string& arities, const std::string& data = "") {
  const std::string nodes = field(1, kinds) + field(2, arities) + data;
  std::string bytes = "\x08\x01" + field(2, nodes) + "\x1d";
  const uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(nodes.data()), nodes.size());
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(sum >> shift);
  return [bytes] { tree::deserialize(bytes); };
}

TEST(Deserialize, RefusesNodesThatFormNoTree) {
  EXPECT_THAT(reading("", ""), fails_with("0 trees"));
  EXPECT_THAT(reading("\1\1", "\0\0"s), fails_with("2 trees"));
  EXPECT_THAT(reading("\3", "\xff\xff\xff\xff\x0f"), fails_with("cannot have 4294967295"));
  EXPECT_THAT(reading("\1\1\4", "\0\0\2"s), fails_with("an optional cannot have 2"));
  EXPECT_THAT(reading("\x20", "\1"), fails_with("no node kind 32"));
  EXPECT_THAT(reading("\5", "\0"s), fails_with("lacks its static data"));
  EXPECT_THAT(reading("\5", "\0"s, field(3, field(1, "a"))), fails_with("a dict cannot have 0"));
  EXPECT_THAT(reading("\1\1\5", "\0\0\2"s, field(3, field(1, "b") + field(1, "a"))),
              fails_with("not sorted"));
  EXPECT_THAT(reading(std::string(1001, 3), '\0' + std::string(1000, 1)),
              fails_with("more than 1000 levels"));
}

}  // namespace
}  // namespace tracery::testing::serialize_test
