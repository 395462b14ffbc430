// Values as bytes, between ranks of one program.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace tracery::detail::inline io {

// Both have the same calls, so that one function states a layout for both ways.
class MessageWriter {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (requires { value.size(); }) {
      put(value.size());
      for (const auto& element : value) put(element);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
    } else {
      fields_of(*this, const_cast<T&>(value));
    }
  }
};

class MessageReader {
 public:
  explicit MessageReader(std::string_view bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

 private:
  template <class T>
  void get(T& value) {
    if constexpr (requires { value.size(); }) {
      std::size_t size = 0;
      get(size);
      value.resize(size);
      for (auto& element : value) get(element);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      bytes_.copy(reinterpret_cast<char*>(&value), sizeof(T));
      bytes_.remove_prefix(sizeof(T));
    } else {
      fields_of(*this, value);
    }
  }

  std::string_view bytes_;
};

template <class T>
std::string to_message(const T& value) {
  MessageWriter writer;
  writer(value);
  return std::move(writer.bytes);
}

template <class T>
T from_message(std::string_view bytes) {
  T value{};
  MessageReader reader(bytes);
  reader(value);
  return value;
}

}  // namespace tracery::detail::inline io
