// Models and results of the C interface that free themselves, and its failures as text.
#pragma once

#include <gmock/gmock.h>
#include <tracery/c_api.h>

#include <memory>
#include <span>
#include <string>

namespace tracery::testing {

using ModelHandle = std::unique_ptr<tracery_model, decltype(&tracery_free_model)>;
using ResultHandle = std::unique_ptr<const tracery_arrays, decltype(&tracery_free_arrays)>;

inline std::string shared_model(const std::string& name) {
  return TRACERY_BUILD_DIR "/tests/shared_models/" + name + ".so";
}

// "CODE: MESSAGE", or nothing for success.
template <class Function, class... Arguments>
std::string failure_of(Function function, Arguments... arguments) {
  char* message = nullptr;
  const int code = function(arguments..., &message);
  if (code == TRACERY_OK) return message == nullptr ? "" : "a message without a failure";
  std::string failure = std::to_string(code) + ": " + message;
  tracery_free_error_msg(message);
  return failure;
}

inline ModelHandle load(const std::string& path, const char* data = nullptr,
                        const tracery_arrays* arrays = nullptr) {
  tracery_model* model = nullptr;
  EXPECT_EQ(failure_of(tracery_load, path.c_str(), data, arrays, &model), "");
  return {model, tracery_free_model};
}

inline ResultHandle run(const ModelHandle& model, const char* method, const char* options,
                        tracery_callback callback = nullptr, void* user_data = nullptr) {
  const tracery_arrays* result = nullptr;
  EXPECT_EQ(failure_of(tracery_run, model.get(), method, options, callback, user_data, &result),
            "");
  return {result, tracery_free_arrays};
}

inline std::span<const std::int64_t> shape_of(const tracery_array* array) {
  return array == nullptr ? std::span<const std::int64_t>()
                          : std::span(array->shape, static_cast<std::size_t>(array->rank));
}

inline std::string attribute_of(const ResultHandle& result, const std::string& name) {
  for (const char* const* pair = result->attributes; *pair != nullptr; pair += 2) {
    if (name == pair[0]) return pair[1];
  }
  return "";
}

}  // namespace tracery::testing
