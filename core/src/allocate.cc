#include "core/storage.h"

#include "support/system.h"

namespace tracery::detail::inline core {

std::unique_ptr<Word[]> allocate_words(std::int64_t count) {
  constexpr std::size_t huge_page = 2 << 20;
  auto words = std::make_unique_for_overwrite<Word[]>(count);
  void* first = words.get();
  std::size_t bytes = count * sizeof(Word);
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, first, bytes) != nullptr)
    os::prefer_huge_pages(first, bytes - bytes % huge_page);
  return words;
}

}  // namespace tracery::detail::inline core
