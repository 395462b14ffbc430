// One line inside a struct makes it a node of pytrees:
//
//   struct Point {
//     Array x, y;
//     TRACERY_NAMED_TUPLE(Point, x, y);
//   };
//   struct Layer {
//     Array weights, bias;
//     std::string activation;
//     TRACERY_DATACLASS(Layer, (weights, bias), (activation));
//   };
//
// Data fields are pytrees. Static fields are part of the structure, and need operator==. The line
// is public and lists every field, and the struct has a default constructor.
#pragma once

#include <tracery/pytree/detail/traits.h>

#define TRACERY_NAMED_TUPLE(Type, ...) TRACERY_DETAIL_STRUCT(named_tuple, Type, (__VA_ARGS__), ())
#define TRACERY_DATACLASS(Type, data_fields, static_fields) \
  TRACERY_DETAIL_STRUCT(dataclass, Type, data_fields, static_fields)

// NOLINTBEGIN(bugprone-macro-parentheses): the lists of fields bring their own
#define TRACERY_DETAIL_STRUCT(kind, Type, data_fields, static_fields)                         \
  [[maybe_unused]] auto tracery_data() { return ::std::tie data_fields; }                     \
  [[maybe_unused]] auto tracery_data() const { return ::std::tie data_fields; }               \
  [[maybe_unused]] auto tracery_static() { return ::std::tie static_fields; }                 \
  [[maybe_unused]] auto tracery_static() const { return ::std::tie static_fields; }           \
  [[maybe_unused]] static constexpr ::tracery::tree::detail::StructInfo tracery_info(Type*) { \
    return {::tracery::tree::NodeKind::kind, #Type, #data_fields, #static_fields};            \
  }                                                                                           \
  static_assert(true)
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
namespace tracery::tree::detail {

struct StructInfo {
  NodeKind kind;
  const char* name;
  // As written: "(weights, bias)".
  std::string_view data_fields;
  std::string_view static_fields;
};

// What does not depend on the types of the static fields.
class StructDataBase : public StaticData {
 public:
  explicit StructDataBase(const StructInfo& info) : info_(&info) {}

  std::string_view name() const override { return info_->name; }
  std::vector<Key> child_keys(std::size_t arity) const override;
  bool can_have(std::size_t arity) const override;
  bool has_fields_of(const StructInfo& info) const {
    return info_ == &info || field_names(*info_) == field_names(info);
  }

 protected:
  // "weights,bias;activation"
  static std::string field_names(const StructInfo& info);
  // Prints what stands before the value of a static field.
  void print_label(std::ostream& out, std::size_t field) const;
  const StructInfo& info() const { return *info_; }

 private:
  const StructInfo* info_;
};

template <class... Fields>
class StructData final : public StructDataBase {
 public:
  using Values = std::tuple<Fields...>;

  StructData(const StructInfo& info, Values values)
      : StructDataBase(info), values_(std::move(values)) {}

  static std::shared_ptr<const StaticData> decode(const StructInfo& info,
                                                  std::span<const std::string> parts) {
    if (parts.size() != 1 + sizeof...(Fields) || parts[0] != field_names(info)) return nullptr;
    [[maybe_unused]] auto part = parts.begin();
    return std::apply(
        [&](const auto&... field) -> std::shared_ptr<const StaticData> {
          if (!(field.has_value() && ...)) return nullptr;
          return std::make_shared<StructData>(info, Values(*field...));
        },
        std::tuple<std::optional<Fields>...>{decode_static<Fields>(*++part)...});
  }

  const Values& values() const { return values_; }

  bool equals(const StaticData& other) const override {
    const auto& that = static_cast<const StructData&>(other);
    return has_fields_of(that.info()) && values_ == that.values_;
  }
  std::size_t hash() const override {
    std::size_t hash = 0;
    for_each([&](const auto& value) { hash = hash * 31 + hash_static(value); });
    return hash;
  }
  void print(std::ostream& out) const override {
    std::size_t field = 0;
    for_each([&](const auto& value) {
      this->print_label(out, field++);
      if constexpr (requires { out << value; }) {
        out << value;
      } else if constexpr (std::is_enum_v<std::decay_t<decltype(value)>>) {
        out << static_cast<std::int64_t>(value);
      } else {
        out << "...";
      }
    });
  }
  const void* find_aux(const std::type_info& type) const override {
    return type == typeid(Values) ? &values_ : nullptr;
  }
  bool encode(std::vector<std::string>& parts) const override {
    parts.push_back(field_names(info()));
    bool saved = true;
    for_each([&](const auto& value) { saved = saved && encode_static(value, parts); });
    return saved;
  }

 private:
  void for_each(const auto& f) const {
    std::apply([&](const auto&... value) { (f(value), ...); }, values_);
  }

  Values values_;
};

// Declared only, to turn tuples of references to fields into other types.
template <class... Fields>
Types<Fields...> field_types(std::tuple<Fields&...>);
template <class... Fields>
StructData<Fields...> struct_data(std::tuple<Fields&...>);

struct AnyField {
  template <class T>
  operator T() const;
};

template <class T, std::size_t... Is>
constexpr bool takes_initialisers(std::index_sequence<Is...> /*count*/) {
  return std::is_aggregate_v<T> && requires { T{(static_cast<void>(Is), AnyField())...}; };
}

template <class T>
concept IsStruct = requires { &T::tracery_info; };

template <IsStruct T>
struct Traits<T> {
  using DataFields = decltype(std::declval<T&>().tracery_data());
  using StaticFields = decltype(std::declval<T&>().tracery_static());
  using Data = decltype(detail::struct_data(std::declval<StaticFields>()));
  using ChildTypes = decltype(detail::field_types(std::declval<DataFields>()));
  template <template <class> class Map>
  using Rebind = T;

  static constexpr StructInfo info = T::tracery_info(nullptr);
  static constexpr std::size_t arity = std::tuple_size_v<DataFields>;
  static constexpr std::size_t num_static = std::tuple_size_v<StaticFields>;

  // A field that is not listed would be lost without a word.
  static_assert(std::is_same_v<decltype(&T::tracery_info), StructInfo (*)(T*)>,
                "a derived struct needs its own TRACERY_DATACLASS or TRACERY_NAMED_TUPLE");
  static_assert(!takes_initialisers<T>(std::make_index_sequence<arity + num_static + 1>()),
                "TRACERY_DATACLASS or TRACERY_NAMED_TUPLE must list every field of the struct");

  static void flatten(const T& value, auto& out) {
    const Builder::Mark start = out.open();
    std::apply([&](const auto&... field) { (out.add(field), ...); }, value.tracery_data());
    if constexpr (num_static == 0) {
      // One object serves every value, through a pointer that counts no references.
      static const Data* const shared = new Data(info, {});
      out.close(start, info.kind, arity, {std::shared_ptr<void>(), shared});
    } else {
      out.close(start, info.kind, arity, std::make_shared<Data>(info, value.tracery_static()));
    }
  }

  static T unflatten(auto& in) {
    static_assert(std::is_default_constructible_v<T>,
                  "a struct without a default constructor must specialise tree::Node");
    in.take_custom(info.kind, info.name, typeid(Data), arity);
    const auto& data = static_cast<const Data&>(in.data());
    if (!data.has_fields_of(info)) in.refuse("a struct of this name with other fields");
    T value{};
    value.tracery_static() = data.values();
    std::apply(
        [&]<class... Fields>(Fields&... field) { ((field = in.template read<Fields>()), ...); },
        value.tracery_data());
    return value;
  }

  static Decoder decoder() {
    return {info.kind, info.name, [](const char* /*name*/, std::span<const std::string> parts) {
              return Data::decode(info, parts);
            }};
  }
};

}  // namespace tracery::tree::detail
#pragma GCC visibility pop
