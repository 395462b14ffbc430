#include <dlfcn.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <numbers>
#include <thread>
#include <vector>

#include "capi/loaded.h"
#include "helpers/scratch_folder.h"

namespace tracery::density_test {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using testing::failure_of;
using ::testing::HasSubstr;
using testing::load;
using ::testing::Pointwise;
using testing::shared_model;
using ::testing::StartsWith;

using Position = std::array<double, 7>;

constexpr Position position{0.3, 1, 2, 3, 4, 5, 6};  // each element of m is 1 above its mean
const double rate = std::exp(0.3);
const double density =
    std::log(4 * rate * rate) - 2 * rate - 3 - 3 * std::log(2 * std::numbers::pi);

auto near(const std::vector<double>& expected) { return Pointwise(DoubleNear(1e-12), expected); }

TEST(CInterface, DescribesAModelInStansOrder) {
  const auto model = load(shared_model("shapes"));
  const tracery_info* info = nullptr;
  ASSERT_EQ(failure_of(tracery_describe, model.get(), &info), "");
  EXPECT_STREQ(info->name, "shapes");
  EXPECT_EQ(info->dimension, 7);
  EXPECT_STREQ(info->coordinate_names, "rate,m.1.1,m.1.2,m.1.3,m.2.1,m.2.2,m.2.3");
  EXPECT_EQ(info->latent_count, 7);
  EXPECT_STREQ(info->latent_names, "rate,m.1.1,m.2.1,m.1.2,m.2.2,m.1.3,m.2.3");
  EXPECT_EQ(info->value_names, info->latent_names + std::string(",twice"));

  std::vector<double> values(info->value_count);
  ASSERT_EQ(failure_of(tracery_constrain, model.get(), true, position.data(), values.data()), "");
  EXPECT_THAT(values, near({rate, 1, 4, 2, 5, 3, 6, 2 * rate}));
  Position again{};
  ASSERT_EQ(failure_of(tracery_unconstrain, model.get(), values.data(), again.data()), "");
  EXPECT_THAT(again, near({position.begin(), position.end()}));
  const char* by_name = R"({"m": [[1, 2, 3], [4, 5, 6]], "rate": 1})";
  ASSERT_EQ(failure_of(tracery_unconstrain_json, model.get(), by_name, again.data()), "");
  EXPECT_THAT(again, near({0, 1, 2, 3, 4, 5, 6}));
  values[0] = -1;
  EXPECT_THAT(failure_of(tracery_unconstrain, model.get(), values.data(), again.data()),
              HasSubstr("'rate' is not inside its support"));
}

TEST(CInterface, GivesTheDensityAndItsDerivativesOnAnyThread) {
  const auto model = load(shared_model("shapes"));
  const auto check = [&](bool jacobian) {
    double found = 0;
    Position slope = position;  // the gradient may take the position's place
    ASSERT_EQ(
        failure_of(tracery_log_density, model.get(), jacobian, slope.data(), &found, slope.data()),
        "");
    EXPECT_NEAR(found, density + (jacobian ? 0.3 : 0), 1e-12);
    EXPECT_THAT(slope, near({(jacobian ? 3 : 2) - 2 * rate, -1, -1, -1, -1, -1, -1}));
    ASSERT_EQ(failure_of(tracery_hessian_vector_product, model.get(), jacobian, position.data(),
                         position.data(), &found, slope.data()),
              "");
    EXPECT_NEAR(found, density + (jacobian ? 0.3 : 0), 1e-12);
    EXPECT_THAT(slope, near({-2 * rate * 0.3, -1, -2, -3, -4, -5, -6}));
  };
  std::array<std::jthread, 4> threads;
  for (std::size_t i = 0; i < threads.size(); ++i) threads[i] = std::jthread(check, i % 2 == 0);
}

TEST(CInterface, FailuresAreCodesWithMessages) {
  const testing::ScratchFolder folder;
  tracery_model* none = nullptr;
  const auto loading = [&](const std::string& path, const char* data) {
    return failure_of(tracery_load, path.c_str(), data, nullptr, &none);
  };
  EXPECT_THAT(loading(folder / "absent.so", nullptr),
              AllOf(StartsWith("-1"), HasSubstr("absent.so")));
  EXPECT_THAT(loading(folder.write("text.so", "text"), nullptr),
              HasSubstr("cannot load the model"));
  EXPECT_THAT(loading(TRACERY_BUILD_DIR "/libtracery.so", nullptr),
              HasSubstr("TRACERY_EXPORT_MODEL"));
  EXPECT_THAT(loading(shared_model("groups"), "{\"y\": ["), StartsWith("-1"));
  EXPECT_EQ(loading(shared_model("shapes"), "{\"y\": 1}"), "-2: this model takes no data");
  EXPECT_EQ(none, nullptr);
  EXPECT_EQ(tracery_load(nullptr, nullptr, nullptr, &none, nullptr), TRACERY_BAD_ARGUMENT);

  const auto model = load(shared_model("groups"), R"({"group": [1, 2]})");
  EXPECT_THAT(failure_of(tracery_compile, model.get()),
              AllOf(StartsWith("-1"), HasSubstr("'y'"), HasSubstr("groups.cc:8")));
}

TEST(CInterface, RunsCodeOnlyFromAFileThatIsNamedAsCode) {
  const testing::ScratchFolder folder;
  std::filesystem::copy_file(shared_model("shapes"), folder / "model.program");
  tracery_model* none = nullptr;
  EXPECT_THAT(failure_of(tracery_load, (folder / "model.program").c_str(), nullptr, nullptr, &none),
              HasSubstr("not a saved program"));
}

TEST(CInterface, LoadsAModelThatWasBuiltAgain) {
  const testing::ScratchFolder folder;
  for (const char* name : {"shapes", "groups", "shapes"}) {
    std::filesystem::remove(folder / "model.so");
    std::filesystem::copy_file(shared_model(name), folder / "model.so");
    const bool is_groups = name == std::string("groups");
    const auto model =
        load(folder / "model.so", is_groups ? R"({"group": [1], "y": [0]})" : nullptr);
    const tracery_info* info = nullptr;
    ASSERT_EQ(failure_of(tracery_describe, model.get(), &info), "");
    EXPECT_STREQ(info->name, name);
  }
}

TEST(BridgeStan, TakesAModelsSharedObject) {
  void* const library = dlopen(shared_model("shapes").c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr);
  const auto call = [&]<class Result, class... Arguments>(Result /*type*/, const char* name,
                                                          Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name))(arguments...);
  };
  EXPECT_EQ(*static_cast<const int*>(dlsym(library, "bs_major_version")), 2);
  char* message = nullptr;
  tracery_model* const none = nullptr;
  EXPECT_EQ(call(none, "bs_model_construct", "{\"y\": 1}", 0U, &message), nullptr);
  EXPECT_STREQ(message, "this model takes no data");
  tracery_free_error_msg(message);

  const testing::ModelHandle model(call(none, "bs_model_construct", "", 0U, &message),
                                   tracery_free_model);
  EXPECT_EQ(call(0, "bs_param_num", model.get(), true, false), 8);
  double found = 0;
  Position slope{};
  std::array<double, 49> hessian{};
  ASSERT_EQ(call(0, "bs_log_density_hessian", model.get(), true, false, position.data(), &found,
                 slope.data(), hessian.data(), &message),
            0);
  EXPECT_NEAR(found, density, 1e-12);
  std::vector<double> expected(49);
  for (std::size_t i = 0; i < 7; ++i) expected[8 * i] = i == 0 ? -2 * rate : -1;
  EXPECT_THAT(hessian, near(expected));
}

TEST(BridgeStan, DrawsGeneratedQuantitiesWithItsRng) {
  void* const library = dlopen(shared_model("replicates").c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr);
  const auto call = [&]<class Result, class... Arguments>(Result /*type*/, const char* name,
                                                          Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name))(arguments...);
  };
  const auto model = load(shared_model("replicates"));
  EXPECT_STREQ(call("", "bs_param_names", model.get(), true, true), "mu,twice,y_rep");
  EXPECT_STREQ(call("", "bs_param_names", model.get(), true, false), "mu,twice");
  EXPECT_EQ(call(0, "bs_param_num", model.get(), false, true), 2);

  char** const no_message = nullptr;
  void* const no_rng = nullptr;
  std::array<double, 3> values{};
  const auto constrain = [&](bool generated, void* rng) {
    return call(0, "bs_param_constrain", model.get(), false, generated, position.data(),
                values.data(), rng, no_message);
  };
  const auto two_draws = [&](unsigned seed) {
    const std::unique_ptr<void, void (*)(void*)> rng(
        call(no_rng, "bs_rng_construct", seed, no_message),
        reinterpret_cast<void (*)(void*)>(dlsym(library, "bs_rng_destruct")));
    std::array<double, 2> draws{};
    for (double& draw : draws) {
      EXPECT_EQ(constrain(true, rng.get()), 0);
      draw = values[1];
    }
    return draws;
  };
  EXPECT_EQ(constrain(false, no_rng), 0);
  EXPECT_EQ(constrain(true, no_rng), -1);
  EXPECT_EQ(two_draws(1), two_draws(1));
  EXPECT_NE(two_draws(1), two_draws(2));
  EXPECT_NE(two_draws(1)[0], two_draws(1)[1]);
}

TEST(CInterface, GeneratesFromASeed) {
  const auto model = load(shared_model("replicates"));
  const tracery_info* info = nullptr;
  ASSERT_EQ(failure_of(tracery_describe, model.get(), &info), "");
  EXPECT_EQ(info->generated_count, 1);
  const auto at = [&](std::uint64_t seed) {
    std::vector<double> values(info->value_count);
    EXPECT_EQ(failure_of(tracery_generate, model.get(), position.data(), seed, values.data()), "");
    return values;
  };
  EXPECT_THAT(at(1), ::testing::ElementsAre(0.3, 0.6, ::testing::Ne(at(0)[2])));
  std::vector<double> plain(info->value_count);
  ASSERT_EQ(failure_of(tracery_constrain, model.get(), true, position.data(), plain.data()), "");
  EXPECT_EQ(plain, at(0));
}

}  // namespace
}  // namespace tracery::density_test
