#include "syntax/reader.h"

#include <absl/strings/str_join.h>
#include <tracery/stan/stan_model.h>

#include <algorithm>
#include <filesystem>

#include "support/files.h"
#include "support/unicode.h"
#include "syntax/parse.h"

namespace tracery::detail::inline stan {

void Reader::open(const std::string& path, std::string_view bytes) {
  bytes_ += std::ssize(bytes);
  if (bytes_ > StanModel::max_source_bytes) {
    throw Error(text("with '", path, "', the program is over the limit of ",
                     StanModel::max_source_bytes, " bytes"));
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw Error(text("'", path, "' is saved as UTF-16. Save it as UTF-8"));
  }
  consume(bytes, byte_order_mark);
  places_.push_back({&tree_.files.emplace_back(path, std::string(bytes))});
}

void Reader::include() {
  namespace fs = std::filesystem;
  const std::string_view line = rest().substr(0, rest().find_first_of("\r\n"));
  std::string_view words = line.substr(sizeof("#include") - 1);
  words.remove_prefix(std::min(words.find_first_not_of(" \t"), words.size()));
  const char* ends = consume(words, "\"") ? "\"" : consume(words, "<") ? ">" : " \t";
  const std::string name(words.substr(0, words.find_first_of(ends)));
  const Span span = take(std::min(line.size() - words.size() + name.size() + 1, line.size()));
  tree_.whole_text.resize(tree_.whole_text.size() - (span.end.offset - span.begin.offset));
  if (name.empty()) fail_at(span, "expected a file's name after #include");
  if (tree_.files.size() > StanModel::max_included_files) {
    fail_at(span, "a program may include at most ", StanModel::max_included_files, " files");
  }

  std::vector<std::string> folders = {fs::path(span.begin.file->path()).parent_path()};
  folders.insert(folders.end(), include_paths_.begin(), include_paths_.end());
  folders.push_back(fs::path(tree_.files[0].path()).parent_path());
  std::error_code unreadable;
  for (const fs::path folder : folders) {
    // Packages write "/chunks/prior.stan" for a file under an include path.
    for (const fs::path& path : {folder / fs::path(name).relative_path(), folder / name}) {
      if (!fs::is_regular_file(path, unreadable)) continue;
      for (const Place& place : places_) {
        if (fs::equivalent(place.file->path(), path, unreadable)) {
          fail_at(span, "'", name, "' includes itself");
        }
      }
      return open(path, read_source(path));
    }
  }
  fail_at(span, "cannot find '", name, "' beside this file",
          include_paths_.empty() ? "" : " or in " + absl::StrJoin(include_paths_, ", "));
}

std::vector<Stmt>& Reader::open_block(BlockName block, const Span& span) {
  const int place = static_cast<int>(block);
  if (place == blocks_ - 1) fail_at(span, "there is already a ", block_names[place], " block");
  if (place < blocks_) {
    fail_at(span, "the ", block_names[place], " block must come before the ",
            block_names[blocks_ - 1], " block");
  }
  blocks_ = place + 1;
  return tree_.blocks[place];
}

void Reader::fail_before(const Span& token, const std::string& expected) const {
  const std::string_view words = token.begin.file->contents().substr(
      token.begin.offset, token.end.offset - token.begin.offset);
  const std::string found =
      words.empty() ? "the end of the file" : text("'", shortened(words), "'");
  // A semicolon is missing from the line before, and not from this one.
  const bool ends_line =
      before_.file != nullptr &&
      (words.empty() ||
       (expected.starts_with("';'") && Span{before_}.location().line != token.location().line));
  fail_at(ends_line ? Span{before_, before_} : token, "expected ", expected, ", but found ", found);
}

std::string read_source(const std::string& path) {
  return read_file(path, StanModel::max_source_bytes);
}

void parse(Tree& tree, const std::string& path, std::string_view source,
           const std::vector<std::string>& include_paths) {
  Reader reader(tree, include_paths);
  reader.open(path, source);
  Reader::Parser(reader).parse();
}

}  // namespace tracery::detail::inline stan

namespace tracery::detail::stan_grammar {

void Parser::error(const Span& span, const std::string& message) { fail_at(span, message); }

// All that may start an expression or a statement is given by that one word.
void Parser::report_syntax_error(const context& state) const {
  std::vector<symbol_kind_type> kinds(YYNTOKENS);
  kinds.resize(state.expected_tokens(kinds.data(), YYNTOKENS));
  const auto allows = [&](symbol_kind_type kind) { return std::ranges::count(kinds, kind) > 0; };
  std::vector<std::string> expected;
  const auto group = [&](const char* name, const std::vector<symbol_kind_type>& members) {
    if (!allows(members[0])) return;
    if (name != nullptr) expected.emplace_back(name);
    for (const symbol_kind_type member : members) std::erase(kinds, member);
  };
  using K = symbol_kind;
  const bool starts_statement = allows(K::S_IF);
  group("a statement", {K::S_IF, K::S_FOR, K::S_WHILE, K::S_BREAK, K::S_CONTINUE, K::S_RETURN,
                        K::S_PROFILE, K::S_SEMICOLON, K::S_ELSE});
  group(starts_statement ? "a declaration" : "a type",
        {K::S_TYPE, K::S_ARRAY, K::S_TUPLE, K::S_VOID});
  group(starts_statement ? nullptr : "an expression",
        {K::S_INTEGER, K::S_REAL, K::S_STRING, K::S_NAME, K::S_TARGET, K::S_OPEN, K::S_OPEN_BRACE,
         K::S_OPEN_SQUARE});
  group(nullptr, {K::S_QUESTION, K::S_LESS, K::S_GREATER});
  group(nullptr, {K::S_MEMBER, K::S_OPEN, K::S_OPEN_SQUARE});
  if (allows(K::S_TILDE)) std::erase(kinds, K::S_COMPOUND);
  for (const symbol_kind_type kind : kinds) {
    if (kind < K::S_QUESTION && kind != K::S_YYEOF) expected.emplace_back(symbol_name(kind));
  }
  const bool is_after_blocks = allows(K::S_YYEOF);
  std::string words = expected.back();
  expected.pop_back();
  if (!expected.empty()) words = absl::StrJoin(expected, ", ") + " or " + words;
  reader.fail_before(
      state.location(),
      is_after_blocks ? text("a block (", absl::StrJoin(block_names, ", "), ")") : words);
}

}  // namespace tracery::detail::stan_grammar
