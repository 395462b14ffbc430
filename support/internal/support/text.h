// Messages, and the numbers and names in them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

namespace tracery::detail::inline support {

// Anything that a stream can print. Messages of every form then share one function.
class TextPart {
 public:
  template <class T>
    requires(!std::is_convertible_v<const T&, const char*>)
  TextPart(const T& value)
      : value_(static_cast<const void*>(&value)),
        print_([](std::ostream& out, const void* part) { out << *static_cast<const T*>(part); }) {}
  TextPart(const char* words);

  void print(std::ostream& out) const { print_(out, value_); }

 private:
  const void* value_;
  void (*print_)(std::ostream&, const void*);
};

std::string text_of(std::initializer_list<TextPart> parts);

// The parts one after another, whatever the host's locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  return text_of({TextPart(parts)...});
}

// "-" for NaN, which stands for a figure that is undefined.
std::string fixed(double number, int decimals);
std::string scientific(double number, int decimals);

// "1 chain", "4 chains"
std::string counted(std::int64_t count, const std::string& noun);

// A file's words, for a message. Cuts between characters, not inside one.
std::string shortened(std::string_view words, std::size_t limit = 40);
// As Python writes a string.
std::string quote(std::string_view words);

}  // namespace tracery::detail::inline support
