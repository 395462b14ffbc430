// Both words of a Threefry-2x32 block of 20 rounds (Salmon et al. 2011).
inline std::int64_t threefry(std::int64_t key_high, std::int64_t key_low, std::int64_t counter) {
  using Word = std::uint32_t;
  constexpr Word rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  const Word keys[3] = {static_cast<Word>(key_high), static_cast<Word>(key_low),
                        static_cast<Word>(key_high ^ key_low ^ 0x1BD11BDA)};
  Word high = static_cast<Word>(to_bits(counter) >> 32U) + keys[0];
  Word low = static_cast<Word>(counter) + keys[1];
  for (Word round = 1; round <= 20; ++round) {
    const Word by = rotations[(round - 1) % 8];
    high += low;
    low = (low << by | low >> (32 - by)) ^ high;
    if (round % 4 != 0) continue;
    high += keys[round / 4 % 3];
    low += keys[(round / 4 + 1) % 3] + round / 4;
  }
  return from_bits(std::uint64_t{high} << 32U | low);
}
