#include "support/system.h"

#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <map>

#include "helpers/scratch_folder.h"
#include "support/random_bits.h"

namespace tracery::system_test {
namespace {

namespace os = detail::os;

std::optional<int> quota_with(const std::string& groups,
                              const std::map<std::string, std::string>& files) {
  const testing::ScratchFolder root;
  const auto write = [&](const std::string& path, const std::string& contents) {
    std::filesystem::create_directories(std::filesystem::path(root / path).parent_path());
    root.write(path, contents);
  };
  write("proc/self/cgroup", groups);
  for (const auto& [path, contents] : files) write("sys/fs/cgroup/" + path, contents);
  return os::processor_quota(root.path());
}

TEST(ProcessorQuota, IsTheLeastOfAGroupAndThoseAboveItRoundedUp) {
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "150000 100000\n"}}), 2);
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "1000 100000\n"}}), 1);
  EXPECT_EQ(quota_with("0::/a/b:c\n",
                       {{"a/cpu.max", "300000 100000\n"}, {"a/b:c/cpu.max", "max 100000\n"}}),
            3);
  EXPECT_EQ(quota_with("0::/a/b\n",
                       {{"a/cpu.max", "800000 100000\n"}, {"a/b/cpu.max", "200000 50000\n"}}),
            4);
  EXPECT_EQ(quota_with("0::/a\n", {{"a/cpu.max", "max 100000\n"}, {"b/cpu.max", "1 1\n"}}),
            std::nullopt);
  EXPECT_EQ(quota_with("", {}), std::nullopt);
}

TEST(ProcessorQuota, IsReadFromVersion1WhereAContainerSeesItsGroupAsTheTop) {
  const std::string groups = "5:cpuset:/x\n4:cpu,cpuacct:/docker/1f\n";
  const auto with = [&](const char* quota) {
    return quota_with(groups,
                      {{"cpu/cpu.cfs_quota_us", quota}, {"cpu/cpu.cfs_period_us", "100000\n"}});
  };
  EXPECT_EQ(with("400000\n"), 4);
  EXPECT_EQ(with("-1\n"), std::nullopt);
}

TEST(VectorFunctions, SleefHasAllThatTheCLibraryMayLack) {
  using Two [[gnu::vector_size(16)]] = double;
  const std::map<std::string, double (*)(double)> functions{
      {"exp", std::exp}, {"expm1", std::expm1}, {"log", std::log},  {"log1p", std::log1p},
      {"sin", std::sin}, {"cos", std::cos},     {"tan", std::tan},  {"atan", std::atan},
      {"erf", std::erf}, {"erfc", std::erfc},   {"tanh", std::tanh}};
  for (const auto& [name, scalar] : functions) {
    for (void* const function : {os::sleef_function(name, 2), os::vector_function(name, 1, 2)}) {
      ASSERT_NE(function, nullptr) << name;
      const Two found = reinterpret_cast<Two (*)(Two)>(function)(Two{0.25, 1.5});
      EXPECT_DOUBLE_EQ(found[0], scalar(0.25)) << name;
      EXPECT_DOUBLE_EQ(found[1], scalar(1.5)) << name;
    }
  }
  EXPECT_NE(os::sleef_function("pow", 2), nullptr);
}

// The known answers that the cipher's authors publish.
TEST(Threefry, GivesThePublishedBlocks) {
  EXPECT_EQ(detail::threefry_2x32({}, {}), (detail::Words2x32{0x6b200159, 0x99ba4efe}));
  EXPECT_EQ(detail::threefry_4x64({}, {}),
            (detail::Words4x64{0x09218ebde6c85537, 0x55941f5266d86105, 0x4bd25e16282434dc,
                               0xee29ec846bd2e40b}));
}

}  // namespace
}  // namespace tracery::system_test
