// Profiles as they decode, and how both files are written. tests/report/browser/ shows the page.
#include <gmock/gmock.h>
#include <proto/pprof.pb.h>
#include <tracery/report/inspect_files.h>
#include <zlib.h>

#include "helpers/errors.h"
#include "helpers/listings.h"
#include "helpers/scratch_folder.h"

namespace tracery::testing::inspect_files_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

proto::Pprof profile_of(const detail::Listing& listing) {
  const ScratchFolder folder;
  write_pprof(folder / "profile", detail::inspect_listing(listing));
  EXPECT_THAT(contents_of(folder / "profile"), StartsWith("\x1f\x8b"));
  std::string bytes(1 << 16, '\0');
  gzFile packed = gzopen((folder / "profile").c_str(), "rb");
  bytes.resize(gzfread(bytes.data(), 1, bytes.size(), packed));
  EXPECT_EQ(gzclose(packed), Z_OK);
  proto::Pprof profile;
  EXPECT_TRUE(profile.ParseFromString(bytes));
  return profile;
}

// Each as "AMOUNTS FUNCTION(FILE:LINE)... KEY=TEXT".
std::vector<std::string> samples_of(const proto::Pprof& profile) {
  const auto text = [&](std::int64_t index) {
    return profile.strings().at(static_cast<int>(index));
  };
  const auto with_id = [](const auto& list, std::uint64_t id) {
    const auto& found = list.at(static_cast<int>(id) - 1);
    EXPECT_EQ(found.id(), id);
    return found;
  };
  std::vector<std::string> samples;
  for (const proto::Pprof::Sample& sample : profile.samples()) {
    std::ostringstream out;
    out << sample.amounts(0) << ' ' << sample.amounts(1);
    for (const std::uint64_t id : sample.location_ids()) {
      const proto::Pprof::Line line = with_id(profile.locations(), id).line();
      const proto::Pprof::Function function = with_id(profile.functions(), line.function_id());
      out << ' ' << text(function.name());
      if (function.file() != 0) out << '(' << text(function.file()) << ':' << line.number() << ')';
    }
    for (const auto& label : sample.labels())
      out << ' ' << text(label.key()) << '=' << text(label.text());
    samples.push_back(out.str());
  }
  return samples;
}

TEST(Pprof, AddsUpEquationsAndWorkByCallStack) {
  const proto::Pprof profile = profile_of(small_listing());
  EXPECT_THAT(samples_of(profile),
              UnorderedElementsAre("2 160 exp link(/src/link.h:4) model(/src/model.cc:12) site=y",
                                   "1 8 add model(/src/model.cc:13)", "1 700 sum"));
  EXPECT_EQ(profile.functions_size(), 5);
  EXPECT_THAT(std::vector(profile.strings().begin(), profile.strings().begin() + 4),
              ElementsAre("", "equations", "count", "flops"));
}

TEST(Pprof, KeepsSitesApartAndNamesUnknownFunctionsByPosition) {
  detail::Listing listing = small_listing();
  listing.lines.resize(3);
  listing.lines[2].site = "caf\xe9";
  listing.stacks[0] = {0};
  listing.frames[0].function = "";
  EXPECT_THAT(samples_of(profile_of(listing)),
              UnorderedElementsAre("1 80 exp /src/link.h:4(/src/link.h:4) site=y",
                                   "1 80 exp /src/link.h:4(/src/link.h:4) site=caf\xe9"));
}

TEST(Pprof, VastWorkDoesNotOverflowTheTotal) {
  detail::Listing listing = small_listing();
  for (detail::ListingLine& line : listing.lines) line.flops = 1e30;
  const proto::Pprof profile = profile_of(listing);
  double total = 0;
  for (const proto::Pprof::Sample& sample : profile.samples()) {
    EXPECT_GE(sample.amounts(1), 0);
    total += sample.amounts(1);
  }
  EXPECT_EQ(total, 0x1p62);
}

TEST(Pprof, AProgramWithoutEquationsHasNoSamples) {
  EXPECT_THAT(samples_of(profile_of({})), IsEmpty());
}

TEST(InspectFiles, ReplaceAFileWholeOrSayWhyNot) {
  const ScratchFolder folder;
  const Inspection inspection = detail::inspect_listing(small_listing());
  write_html(folder.write("page", "old"), inspection);
  write_pprof(folder.write("profile", "old"), inspection);
  EXPECT_THAT(contents_of(folder / "page"), HasSubstr("<title>Tracery program</title>"));
  EXPECT_THAT(contents_of(folder / "profile"), Not(StartsWith("old")));
  EXPECT_THAT([&] { write_html(folder.path(), inspection); },
              fails_with(folder.path(), "directory"));
  EXPECT_THAT([&] { write_pprof(folder / "page/profile", inspection); },
              fails_with("page/profile"));
  EXPECT_THAT(folder.names(), ElementsAre("page", "profile"));
}

}  // namespace
}  // namespace tracery::testing::inspect_files_test
