#include "core/origin.h"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <tuple>
#include <utility>

namespace tracery::detail::inline core {
namespace {

using Stack = std::shared_ptr<const CallStack>;

class Recording;

// From the build, which has the one list of them.
constexpr auto library_folders = std::to_array<std::string_view>({TRACERY_FOLDERS});

thread_local Location user_location;
thread_local const std::string* site_name = nullptr;
thread_local Recording* recording = nullptr;

// A stack is the machine's own down to the innermost anchor, and from there on the anchor's. So a
// derived equation keeps the stack of its source, whoever derives it.
class Recording {
 public:
  explicit Recording(const void* frame)
      : anchors_{{nullptr, frame, nullptr}},
        outer_(std::exchange(recording, this)),
        outer_location_(std::exchange(user_location, {})) {}
  ~Recording() {
    recording = outer_;
    user_location = outer_location_;
  }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  Stack capture() const {
    struct Walk {
      std::uintptr_t end;
      CallStack stack;
    } walk{reinterpret_cast<std::uintptr_t>(anchors_.back().frame),
           {.outer = anchors_.back().stack}};
    const auto visit = [](_Unwind_Context* context, void* state) {
      auto& [end, stack] = *static_cast<Walk*>(state);
      if (_Unwind_GetCFA(context) > end) return _URC_END_OF_STACK;
      stack.addresses.push_back(_Unwind_GetIP(context) - 1);
      return _URC_NO_REASON;
    };
    _Unwind_Backtrace(visit, &walk);
    return std::make_shared<CallStack>(std::move(walk.stack));
  }

  void enter(const OriginScope* scope, const void* frame, const Origin& origin) {
    Stack stack = origin.stack;
    if (!stack) {
      stack =
          std::make_shared<CallStack>(CallStack{.location = origin.location, .outer = capture()});
    }
    anchors_.push_back({scope, frame, std::move(stack)});
  }

  void enter(const OriginScope* scope, const void* frame, Location where, const std::string& site) {
    const auto known = sites_.find({site, where.file, where.line});
    if (open_site_calls_ > 0 || known == sites_.end()) return;
    anchors_.push_back({scope, frame, known->second});
  }

  void leave(const OriginScope* scope) {
    if (anchors_.back().scope == scope) anchors_.pop_back();
  }

  void begin_site_call() { ++open_site_calls_; }
  void end_site_call(Location where, const std::string& site) {
    --open_site_calls_;
    sites_[{site, where.file, where.line}] = capture();
  }

 private:
  struct Anchor {
    const OriginScope* scope;
    const void* frame;  // the machine's stack grows down from here
    Stack stack;
  };
  std::vector<Anchor> anchors_;
  std::map<std::tuple<std::string, const char*, int>, Stack> sites_;
  int open_site_calls_ = 0;
  Recording* outer_;
  Location outer_location_;
};

bool is_library_file(std::string_view file) {
  constexpr std::string_view here = __FILE__;
  return is_library_source(file, here.substr(0, here.rfind("core/src/")));
}

std::shared_ptr<const std::string> shared_site_name() {
  if (site_name == nullptr) return nullptr;
  // The equations of one site share its name.
  thread_local std::shared_ptr<const std::string> shared;
  if (!shared || *shared != *site_name) shared = std::make_shared<std::string>(*site_name);
  return shared;
}

}  // namespace

bool is_library_source(std::string_view file, std::string_view root) {
  if (!file.starts_with(root)) return false;
  file.remove_prefix(root.size());
  return std::ranges::count(library_folders, file.substr(0, file.find('/'))) > 0;
}

bool is_library_header(std::string_view file) {
  return file.ends_with(".h") && std::ranges::any_of(library_folders, [&](std::string_view folder) {
           return file.find(text("/tracery/", folder, '/')) != file.npos;
         });
}

void note_location(Location where) {
  // Every op comes here, mostly from the same few of our files.
  thread_local std::array<const char*, 61> library_files{};
  const char*& known =
      library_files[reinterpret_cast<std::uintptr_t>(where.file) % library_files.size()];
  if (where.file == nullptr || where.file == known) return;
  if (where.file != user_location.file && is_library_file(where.file)) {
    known = where.file;
  } else {
    user_location = where;
  }
}

Origin current_origin() {
  return {user_location, shared_site_name(), recording != nullptr ? recording->capture() : nullptr};
}

Location current_location() { return user_location; }

bool is_in_stan() {
  return user_location.file != nullptr && std::strstr(user_location.file, ".stan") != nullptr;
}

// What notes its frame's address must have a frame of its own, also under link-time optimisation.
[[gnu::noinline]] OriginScope::OriginScope(Location location, const std::string* site)
    : outer_location_(user_location), outer_site_(std::exchange(site_name, site)) {
  note_location(location);
  if (recording != nullptr && site != nullptr) {
    recording->enter(this, __builtin_frame_address(0), location, *site);
  }
}

[[gnu::noinline]] OriginScope::OriginScope(const Origin& origin)
    : outer_location_(user_location), outer_site_(std::exchange(site_name, origin.site.get())) {
  note_location(origin.location);
  if (recording != nullptr) recording->enter(this, __builtin_frame_address(0), origin);
}

OriginScope::~OriginScope() {
  user_location = outer_location_;
  site_name = outer_site_;
  if (recording != nullptr) recording->leave(this);
}

[[gnu::noinline]] void record_stacks(const std::function<void()>& body) {
  Recording scope(__builtin_frame_address(0));
  body();
}

SiteCall::SiteCall(Location location, const std::string& name) : location_(location), name_(name) {
  if (recording != nullptr) recording->begin_site_call();
}

SiteCall::~SiteCall() {
  if (recording != nullptr) recording->end_site_call(location_, name_);
}

void fail_with(std::initializer_list<TextPart> parts) { throw Error(at_origin(text_of(parts))); }

std::string at_origin(const std::string& message) {
  std::string whole = site_name != nullptr ? text("site '", *site_name, "': ", message) : message;
  if (user_location.file != nullptr) {
    whole += text(" (", user_location.file, ":", user_location.line, ")");
  }
  return whole;
}

}  // namespace tracery::detail::inline core
