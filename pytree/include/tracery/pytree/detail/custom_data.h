// The static data of users' nodes: how a value of it is hashed, printed, saved and restored.
#pragma once

#include <tracery/pytree/detail/structure.h>
#include <tracery/pytree/none.h>

#include <optional>
#include <ostream>
#include <string>
#include <type_traits>

#pragma GCC visibility push(default)
namespace tracery::tree::detail {

template <class T>
concept Hashable =
    requires(const T& value) { value.hash(); } || std::is_default_constructible_v<std::hash<T>>;

template <class T>
std::size_t hash_static(const T& value) {
  if constexpr (requires { value.hash(); }) {
    return value.hash();
  } else if constexpr (Hashable<T>) {
    return std::hash<T>()(value);
  } else {
    return 0;
  }
}

std::string encode_number(double number);
std::string encode_number(std::int64_t number);
bool decode_number(std::string_view text, double& number);
bool decode_number(std::string_view text, std::int64_t& number);

template <class T>
concept SavedAsNumber = (std::is_arithmetic_v<T> || std::is_enum_v<T>) && sizeof(T) <= 8;
template <class T>
using SavedNumber = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;

// Appends one part. False if the type cannot be saved.
template <class T>
bool encode_static([[maybe_unused]] const T& value,
                   [[maybe_unused]] std::vector<std::string>& parts) {
  if constexpr (std::is_same_v<T, None>) {
    parts.emplace_back();
  } else if constexpr (std::is_same_v<T, std::string>) {
    parts.push_back(value);
  } else if constexpr (SavedAsNumber<T>) {
    parts.push_back(encode_number(static_cast<SavedNumber<T>>(value)));
  } else if constexpr (requires { T::deserialize(value.serialize()); }) {
    parts.push_back(value.serialize());
  } else {
    return false;
  }
  return true;
}

template <class T>
std::optional<T> decode_static([[maybe_unused]] const std::string& part) {
  if constexpr (std::is_same_v<T, None>) {
    if (part.empty()) return none;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return part;
  } else if constexpr (SavedAsNumber<T>) {
    SavedNumber<T> number = 0;
    if (!decode_number(part, number)) return std::nullopt;
    const auto value = static_cast<T>(number);
    if (encode_number(static_cast<SavedNumber<T>>(value)) == part) return value;
  } else if constexpr (requires { T::deserialize(part); }) {
    return T::deserialize(part);
  }
  return std::nullopt;
}

template <class Aux>
class CustomData final : public StaticData {
 public:
  using KeysOf = std::vector<Key> (*)(const Aux&);

  // `name` is never freed.
  CustomData(const char* name, Aux aux, KeysOf keys_of)
      : name_(name), aux_(std::move(aux)), keys_of_(keys_of) {}

  static std::shared_ptr<const StaticData> decode(const char* name,
                                                  std::span<const std::string> parts,
                                                  KeysOf keys_of) {
    if (parts.size() != 1) return nullptr;
    std::optional<Aux> aux = decode_static<Aux>(parts[0]);
    return aux ? std::make_shared<CustomData>(name, std::move(*aux), keys_of) : nullptr;
  }

  const Aux& aux() const { return aux_; }
  std::string_view name() const override { return name_; }

  bool equals(const StaticData& other) const override {
    return aux_ == static_cast<const CustomData&>(other).aux_;
  }
  std::size_t hash() const override {
    static_assert(Hashable<Aux>, "the Aux of a pytree node needs std::hash or a hash() member");
    return hash_static(aux_);
  }
  void print([[maybe_unused]] std::ostream& out) const override {
    if constexpr (requires { out << aux_; }) out << aux_;
  }
  bool can_have(std::size_t arity) const override {
    return keys_of_ == nullptr || keys_of_(aux_).size() == arity;
  }
  std::vector<Key> child_keys(std::size_t arity) const override {
    return keys_of_ != nullptr ? keys_of_(aux_) : StaticData::child_keys(arity);
  }
  const void* find_aux(const std::type_info& type) const override {
    return type == typeid(Aux) ? &aux_ : nullptr;
  }
  bool encode(std::vector<std::string>& parts) const override { return encode_static(aux_, parts); }

 private:
  const char* name_;
  Aux aux_;
  KeysOf keys_of_;
};

}  // namespace tracery::tree::detail
#pragma GCC visibility pop
