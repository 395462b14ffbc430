#include "core/storage.h"

#include <sys/mman.h>

namespace tracery::detail::inline core {

std::unique_ptr<Word[]> allocate_words(std::int64_t count) {
  constexpr std::size_t huge_page = 2 << 20;
  auto words = std::make_unique_for_overwrite<Word[]>(count);
  void* first = words.get();
  std::size_t bytes = count * sizeof(Word);
  // It is only advice, so a refusal does not matter.
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, first, bytes) != nullptr)
    madvise(first, bytes - bytes % huge_page, MADV_HUGEPAGE);
  return words;
}

}  // namespace tracery::detail::inline core
