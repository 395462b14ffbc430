#include "page/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <tracery/support/error.h>
#include <zlib.h>

#include "page/assets.h"

namespace tracery::detail::inline report {
namespace {

std::string deflated(std::span<const std::byte> bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  const int status =
      compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), Z_BEST_SPEED);
  if (status != Z_OK) throw Error(std::string("cannot compress a page's data: ") + zError(status));
  packed.resize(size);
  return packed;
}

std::string joined_assets(const std::string& folder, std::string_view extension) {
  std::string joined;
  for (const auto& [name, text] : assets()) {
    if (name.starts_with(folder + '/') && name.ends_with(extension)) joined += text;
  }
  return joined;
}

}  // namespace

void Page::add_data(std::string_view id, std::span<const std::byte> bytes) {
  data_.append(R"(<script type="application/octet-stream" id="data-)").append(id).append("\">");
  data_.append(absl::Base64Escape(deflated(bytes))).append("</script>\n");
}

std::string Page::html() const {
  const auto both = [&](std::string_view extension) {
    return joined_assets("page", extension) + joined_assets(folder_, extension);
  };
  // In one pass, so that a title which holds a placeholder stays as it is.
  return absl::StrReplaceAll(
      joined_assets("page", ".html"),
      {{"{{title}}", absl::StrReplaceAll(title_, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}})},
       {"{{style}}", both(".css")},
       {"{{body}}", joined_assets(folder_, ".html")},
       {"{{data}}", data_},
       {"{{script}}", both(".js")}});
}

}  // namespace tracery::detail::inline report
