// Registry: its own view of what is a node, chosen at run time. It adds types to those that are
// nodes everywhere, and may treat built-in kinds as leaves. Any threads may use one at once.
#pragma once

#include <tracery/pytree/serialize.h>
#include <tracery/pytree/subtrees.h>

#pragma GCC visibility push(default)
namespace tracery::tree {

namespace detail {

// The rule for each registered type. Rules are never removed, so they are used without a lock.
class RuleTable {
 public:
  explicit RuleTable(const std::vector<NodeKind>& leaf_kinds);

  // Gives the name a lasting address, since treedefs outlive registries.
  static const char* keep(std::string_view name);
  [[noreturn]] static void refuse_again(const std::type_info& type);
  [[noreturn]] static void refuse_unknown(const std::type_info& type);

  void add(const std::type_info& type, Decoder decoder, const std::shared_ptr<const void>& rule);
  const void* find(const std::type_info& type) const;
  bool is_leaf(NodeKind kind) const;
  TreeDef deserialize(std::string_view bytes, std::vector<Decoder> decoders) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace detail

// A copy is another handle on the same registry.
template <class Leaf>
class Registry {
 public:
  explicit Registry(const std::vector<NodeKind>& leaf_kinds = {}) : rules_(leaf_kinds) {}

  // `flatten(const T&)` gives a std::pair of children and Aux, and `unflatten(aux, children)` a T,
  // as in node.h. A type that is a node already, or a name that is taken, is an Error.
  template <class T, class Flatten, class Unflatten>
  void add(std::string_view name, Flatten flatten, Unflatten unflatten) {
    static_assert(!std::is_same_v<T, Leaf>, "the leaf type cannot be a node");
    if (detail::IsNode<T>) detail::RuleTable::refuse_again(typeid(T));
    using Made = RuleOf<T, Flatten, Unflatten>;
    const char* kept = detail::RuleTable::keep(name);
    const std::shared_ptr<const Rule<T>> rule =
        std::make_shared<Made>(kept, std::move(flatten), std::move(unflatten));
    rules_.add(typeid(T), {NodeKind::custom, kept, Made::decode}, rule);
  }

  template <class T>
  bool is_node() const {
    if constexpr (requires { detail::Traits<T>::kind; }) {
      return !rules_.is_leaf(detail::Traits<T>::kind);
    } else {
      return detail::IsNode<T> || rules_.find(typeid(T)) != nullptr;
    }
  }

  // With every node opened, for the functions of subtrees.h.
  template <class T>
  Tree<Leaf> to_tree(const T& value) const {
    Out out{{}, rules_, {}};
    out.add(value);
    std::vector<Leaf> leaves = std::move(out.leaves);
    return {std::move(out).finish(), std::move(leaves)};
  }

  // The leaves are Trees, since some may be containers.
  template <class T>
  Flat<Tree<Leaf>> flatten(const T& value) const {
    return tree::flatten(to_tree(value),
                         [&](const Tree<Leaf>& node) { return rules_.is_leaf(node.kind()); });
  }

  template <class T>
  T from_tree(const Tree<Leaf>& whole) const {
    const std::vector<Leaf> leaves = whole.leaves();
    In in{{whole.def(), leaves.size()}, rules_, leaves.begin()};
    return in.template read<T>();
  }

  template <class T>
  T unflatten(const TreeDef& def, const std::vector<Tree<Leaf>>& leaves) const {
    return from_tree<T>(Tree<Leaf>::graft(def, leaves));
  }

  // tree::deserialize, which also knows the registered types.
  template <class... Ts>
  TreeDef deserialize(std::string_view bytes) const {
    return rules_.deserialize(bytes, detail::decoders_of<Ts...>());
  }

 private:
  struct Out;
  struct In;

  template <class T>
  struct Rule {
    virtual ~Rule() = default;
    virtual void flatten(const T& value, Out& out) const = 0;
    virtual T unflatten(In& in) const = 0;

    static const Rule* find(const detail::RuleTable& rules) {
      const auto* rule = static_cast<const Rule*>(rules.find(typeid(T)));
      if (rule == nullptr && !std::is_convertible_v<const T&, Leaf>) {
        detail::RuleTable::refuse_unknown(typeid(T));
      }
      return rule;
    }
  };

  template <class T, class Flatten, class Unflatten>
  struct RuleOf final : Rule<T> {
    using Parts = std::invoke_result_t<const Flatten&, const T&>;
    using Children = detail::Sequence<typename Parts::first_type>;
    using Data = detail::CustomData<typename Parts::second_type>;

    RuleOf(const char* kept, Flatten apart, Unflatten together)
        : name(kept), take_apart(std::move(apart)), put_together(std::move(together)) {}

    void flatten(const T& value, Out& out) const override {
      const detail::Builder::Mark start = out.open();
      auto [children, aux] = take_apart(value);
      const std::size_t arity = Children::add_children(children, out);
      out.close(start, NodeKind::custom, arity,
                std::make_shared<Data>(name, std::move(aux), nullptr));
    }
    T unflatten(In& in) const override {
      const std::size_t arity =
          in.take_custom(NodeKind::custom, name, typeid(Data), Children::arity);
      const auto& aux = static_cast<const Data&>(in.data()).aux();
      return put_together(aux, Children::read_children(arity, in));
    }
    static std::shared_ptr<const detail::StaticData> decode(const char* kept,
                                                            std::span<const std::string> parts) {
      return Data::decode(kept, parts, nullptr);
    }

    const char* name;
    Flatten take_apart;
    Unflatten put_together;
  };

  struct Out : detail::Builder {
    template <class T>
    void add(const T& value) {
      if constexpr (detail::IsNode<T> && !std::is_same_v<T, Leaf>) {
        detail::Traits<T>::flatten(value, *this);
      } else if (const Rule<T>* rule = Rule<T>::find(rules)) {
        rule->flatten(value, *this);
      } else if constexpr (std::is_convertible_v<const T&, Leaf>) {
        leaves.emplace_back(value);
        add_leaf();
      }
    }

    const detail::RuleTable& rules;
    std::vector<Leaf> leaves;
  };

  struct In : detail::Reader {
    template <class T>
    T read() {
      if constexpr (detail::IsNode<T> && !std::is_same_v<T, Leaf>) {
        return detail::Traits<T>::unflatten(*this);
      } else {
        if (const Rule<T>* rule = Rule<T>::find(rules)) return rule->unflatten(*this);
        take_leaf();
        if constexpr (std::is_convertible_v<Leaf, T>) {
          return static_cast<T>(*next++);
        } else {
          refuse("a type that the leaves do not convert to");
        }
      }
    }

    const detail::RuleTable& rules;
    typename std::vector<Leaf>::const_iterator next;
  };

  detail::RuleTable rules_;
};

}  // namespace tracery::tree
#pragma GCC visibility pop
