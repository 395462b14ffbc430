#include "report/browser/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace tracery::testing {
namespace {

constexpr timeval patience{.tv_sec = 120, .tv_usec = 0};

// Chromium reads commands from descriptor 3, and answers on 4. It gets a process group and a
// temporary folder of its own, so that nothing is left of it.
pid_t start_chromium(const ScratchFolder& profile, int socket) {
  std::vector<std::string> words{"env",
                                 "TMPDIR=" + profile.path(),
                                 "chromium",
                                 "--headless",
                                 "--remote-debugging-pipe",
                                 "--disable-gpu",
                                 "--disable-quic",
                                 "--no-first-run",
                                 "--disable-background-networking",
                                 "--disable-component-update",
                                 "--disable-sync",
                                 "--user-data-dir=" + profile.path()};
  if (geteuid() == 0) words.emplace_back("--no-sandbox");  // it will not start as root otherwise
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int descriptor : {3, 4})
    posix_spawn_file_actions_adddup2(&actions, socket, descriptor);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (profile / "log").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t process = 0;
  const int status =
      posix_spawnp(&process, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) throw std::system_error(status, std::generic_category(), "cannot run chromium");
  return process;
}

std::string quoted_for_script(const std::string& text) { return Browser::Json(text).dump(); }

}  // namespace

Browser::Browser() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a socket pair");
  }
  socket_ = ends[0];
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  process_ = start_chromium(profile_, ends[1]);
  close(ends[1]);

  Json target = call("Target.createTarget", {{"url", "about:blank"}});
  target["flatten"] = true;
  session_ = call("Target.attachToTarget", target)["sessionId"];
  for (const char* method : {"Runtime.enable", "Log.enable", "Page.enable"}) call(method);
  resize(1200, 800);
}

Browser::~Browser() {
  for (const std::string& error : errors_) ADD_FAILURE() << "in the browser: " << error;
  close(socket_);
  kill(-process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

Browser::Json Browser::receive() {
  std::size_t end = 0;
  while ((end = unread_.find('\0')) == std::string::npos) {
    std::array<char, 1 << 16> bytes{};
    const ssize_t size = read(socket_, bytes.data(), bytes.size());
    if (size <= 0) {
      throw std::runtime_error("chromium does not answer:\n" + contents_of(profile_ / "log"));
    }
    unread_.append(bytes.data(), size);
  }
  Json message = Json::parse(unread_.substr(0, end));
  unread_.erase(0, end + 1);

  const std::string event = message.value("method", "");
  if (event == "Page.loadEventFired") has_loaded_ = true;
  if (event == "Runtime.exceptionThrown" ||
      (event == "Log.entryAdded" && message["params"]["entry"]["level"] == "error")) {
    errors_.push_back(message["params"].dump());
  }
  return message;
}

Browser::Json Browser::call(const std::string& method, const Json& parameters) {
  Json request{{"id", ++last_id_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) request["sessionId"] = session_;
  const std::string bytes = request.dump() + '\0';
  send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);  // a failure shows as no answer
  Json answer = receive();
  while (answer.value("id", 0) != last_id_) answer = receive();
  if (answer.contains("error")) throw std::runtime_error(method + ": " + answer.dump());
  return answer["result"];
}

void Browser::open(const std::string& path, const std::string& fragment) {
  load("Page.navigate", {{"url", "file://" + path + (fragment.empty() ? "" : "#" + fragment)}});
}

void Browser::reload() { load("Page.reload", Json::object()); }

void Browser::load(const std::string& method, const Json& parameters) {
  has_loaded_ = false;
  call(method, parameters);
  while (!has_loaded_) receive();
  wait_for("!document.documentElement.ariaBusy");
}

Browser::Json Browser::evaluate(const std::string& expression) {
  Json answer =
      call("Runtime.evaluate",
           {{"expression", "(async all => (" + expression +
                               "))(selector => [...document.querySelectorAll(selector)])"},
            {"awaitPromise", true},
            {"returnByValue", true}});
  if (answer.contains("exceptionDetails")) {
    throw std::runtime_error(expression + ": " + answer["result"].dump());
  }
  return answer["result"]["value"];
}

void Browser::wait_for(const std::string& condition) {
  constexpr int most_frames = 1000;
  for (int frame = 0; frame < most_frames; ++frame) {
    if (evaluate("await new Promise(requestAnimationFrame), !!(" + condition + ")") == true) return;
  }
  throw std::runtime_error("never true: " + condition);
}

void Browser::resize(int width, int height) {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}});
}

int Browser::count(const std::string& selector) {
  return evaluate("all(" + quoted_for_script(selector) + ").length");
}

std::vector<std::string> Browser::texts(const std::string& selector) {
  return evaluate("all(" + quoted_for_script(selector) + ").map(node => node.textContent)");
}

void Browser::click(const std::string& selector) {
  evaluate("all(" + quoted_for_script(selector) + ")[0].click()");
}

void Browser::type(const std::string& selector, const std::string& text) {
  evaluate("(input => (input.focus(), input.select()))(all(" + quoted_for_script(selector) +
           ")[0])");
  call("Input.insertText", {{"text", text}});
}

}  // namespace tracery::testing
