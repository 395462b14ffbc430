// Headless Chromium, found on PATH and driven over its DevTools pipe, for pages in local files.
#pragma once

#include <sys/types.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "helpers/scratch_folder.h"

namespace tracery::testing {

class Browser {
 public:
  using Json = nlohmann::json;

  Browser();
  // Fails the test if a page had a script error, or if its policy blocked something.
  ~Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  // Returns once the page is no longer busy.
  void open(const std::string& path, const std::string& fragment = "");
  void reload();
  // The value of a JavaScript expression, awaited. `all(selector)` gives an array of elements.
  Json evaluate(const std::string& expression);
  // Lets the page draw until the expression is true.
  void wait_for(const std::string& condition);
  void resize(int width, int height);
  // Any method of the DevTools protocol.
  Json call(const std::string& method, const Json& parameters = Json::object());

  int count(const std::string& selector);
  std::vector<std::string> texts(const std::string& selector);
  void click(const std::string& selector);
  // Replaces the text of an input, as a user would.
  void type(const std::string& selector, const std::string& text);

 private:
  Json receive();
  void load(const std::string& method, const Json& parameters);

  ScratchFolder profile_;
  pid_t process_ = 0;
  int socket_ = -1;
  std::string unread_;
  std::string session_;
  int last_id_ = 0;
  bool has_loaded_ = false;
  std::vector<std::string> errors_;
};

}  // namespace tracery::testing
