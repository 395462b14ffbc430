// Arrays in NumPy's .npy format, laid out as numpy.save writes them.
#include <tracery/data/data.h>

#include <cstdint>
#include <string>
#include <vector>

#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/scratch_folder.h"

namespace tracery::testing::npy_data_test {
namespace {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string npy(const std::string& type, const std::string& shape, const std::string& body,
                const std::string& fortran_order = "False", char version = 1) {
  std::string header =
      "{'descr': " + type + ", 'fortran_order': " + fortran_order + ", 'shape': " + shape + ", }";
  header.resize(181, ' ');  // over 127, which a signed length would get wrong
  return std::string("\x93NUMPY") + version + '\0' +
         bytes_of<std::uint32_t>({182}).substr(0, version == 1 ? 2 : 4) + header + '\n' + body;
}

Array read(const std::string& bytes) {
  const ScratchFolder folder;
  return Data::read(folder.write("x.npy", bytes))["x"];
}

TEST(NpyData, KeepsValuesShapesAndKinds) {
  const std::string six = bytes_of<double>({1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(same(read(npy("'<f8'", "(2, 3)", six)), reshape(arange(1, 7) * 1.0, {2, 3})));
  EXPECT_TRUE(same(read(npy("'<f8'", "(2, 3)", six, "True", 2)),
                   reshape(array({1.0, 3.0, 5.0, 2.0, 4.0, 6.0}), {2, 3})));
  EXPECT_TRUE(same(read(npy("'<f4'", "()", bytes_of<float>({0.25F}))), Array(0.25)));
  EXPECT_TRUE(same(read(npy("'<i4'", "(2,)", bytes_of<std::int32_t>({-7, 9}))), array({-7, 9})));
  EXPECT_TRUE(same(read(npy("'|i1'", "(1,)", "\xff")), array({-1})));
  EXPECT_TRUE(same(read(npy("'>u2'", "(1,)", "\x01\x02")), array({258})));
  EXPECT_TRUE(same(read(npy("'|b1'", "(2,)", {'\1', '\0'})), array({true, false})));
  EXPECT_EQ(read(npy("'<f8'", "(0, 3)", "")).shape(), Shape({0, 3}));
}

TEST(NpyData, IsKnownByItsContents) {
  const ScratchFolder folder;
  EXPECT_EQ(Data::read(folder.write("n.dat", npy("'<i8'", "()", bytes_of<std::int64_t>({8}))))
                .integer("n"),
            8);
}

TEST(NpyData, RefusesWithTheCause) {
  const std::string one = bytes_of<double>({1});
  const std::vector<std::pair<std::string, std::string>> cases{
      {npy("'<f8'", "(2,)", one), "cut short"},
      {npy("'<f8'", "(1,)", one).substr(0, 40), "cut short"},
      {npy("'<f8'", "(1,)", one + one), "goes on"},
      {npy("'<f8'", "(100000, 100000)", one), "limit"},
      {npy("'<f8'", "(-1,)", one), "limit"},
      {npy("'<f8'", "(1,)", one, "False", 9), "version"},
      {npy("'<u8'", "(1,)", std::string(8, '\xff')), "too large"},
      {npy("'<c16'", "(1,)", one + one), "<c16"},
      {npy("'|O'", "(1,)", one), "objects"},
      {npy("[('a', '<f8')]", "(1,)", one), "records"},
      {npy("'<f8'", "", one), "damaged"},
      {"x,y\n1,2\n", "does not start"}};
  for (const auto& refused : cases)
    EXPECT_THAT([&] { read(refused.first); }, fails_with("x.npy", refused.second));
  const ScratchFolder folder;
  EXPECT_THAT([&] { Data::read(folder.write("x.npz", "PK")); }, fails_with("Unpack"));
}

}  // namespace
}  // namespace tracery::testing::npy_data_test
