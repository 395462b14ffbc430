#include "support/files.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "helpers/errors.h"
#include "helpers/scratch_folder.h"

namespace tracery::detail::pending_file_test {
namespace {

namespace fs = std::filesystem;
using testing::contents_of;
using testing::fails_with;
using testing::ScratchFolder;

TEST(PendingFile, ReplacesNothingUntilItIsWhole) {
  const ScratchFolder folder;
  const std::string path = folder / "new/result";
  replace_file(path, "first");
  PendingFile(path).write("abandoned");
  EXPECT_EQ(contents_of(path), "first");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "new"), {}), 1);

  fs::create_symlink(path, folder / "link");
  replace_file(folder / "link", "second");
  EXPECT_EQ(contents_of(path), "second");
}

TEST(PendingFile, FindsAnUnwritablePathAtOnce) {
  const ScratchFolder folder;
  replace_file(folder / "file", "");
  EXPECT_THAT([&] { PendingFile(folder / "file/inner"); },
              fails_with("cannot write", "file/inner"));
  EXPECT_THAT([&] { PendingFile(folder.path()); }, fails_with("Is a directory"));
  EXPECT_THAT([] { PendingFile(""); }, fails_with("without a name"));
}

}  // namespace
}  // namespace tracery::detail::pending_file_test
