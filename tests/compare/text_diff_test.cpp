#include "compare/text_diff.hpp"

#include <algorithm>

#include "compare/synthetic.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

std::string line_per_letter(std::string_view letters) {
  std::string text;
  for (const char letter : letters) text += {letter, '\n'};
  return text;
}

std::string diff_of_letters(std::string_view before, std::string_view after) {
  return unified_diff(line_per_letter(before), line_per_letter(after));
}

TEST(UnifiedDiff, WritesHunksWithContext) {
  EXPECT_EQ(diff_of_letters("abc", "abc"), "");
  EXPECT_EQ(diff_of_letters("", "a"), "@@ -0,0 +1,1 @@\n+a\n");
  EXPECT_EQ(diff_of_letters("a", ""), "@@ -1,1 +0,0 @@\n-a\n");
  EXPECT_EQ(diff_of_letters("abcdefghijklmn", "abcdXfghijklmnY"),
            "@@ -2,7 +2,7 @@\n b\n c\n d\n-e\n+X\n f\n g\n h\n@@ -12,3 +12,4 @@\n l\n m\n n\n+Y\n");
  EXPECT_EQ(diff_of_letters("XabcdefY", "abcdef"), "@@ -1,8 +1,6 @@\n-X\n a\n b\n c\n d\n e\n f\n-Y\n");
}

std::string patched_letters(const std::string& before, const std::string& diff) {
  std::string after;
  std::size_t next = 0;
  for (const std::string& line : split(diff, '\n')) {
    if (line.starts_with('@')) {
      for (const std::size_t first = std::stoul(line.substr(4)); next + 1 < first; ++next) after += before.at(next);
    } else if (!line.empty()) {
      if (line[0] != '+' && line[1] != before.at(next++)) return "(does not apply)";
      if (line[0] != '-') after += line[1];
    }
  }
  return after + before.substr(next);
}

std::size_t longest_common_subsequence(const std::string& first, const std::string& second) {
  std::vector<std::size_t> row(second.size() + 1);
  for (const char letter : first) {
    const std::vector<std::size_t> above = row;
    for (std::size_t j = 1; j < row.size(); ++j) {
      row[j] = letter == second[j - 1] ? above[j - 1] + 1 : std::max(above[j], row[j - 1]);
    }
  }
  return row.back();
}

TEST(UnifiedDiff, IsAShortestPatch) {
  Dice dice(7);
  const auto random_letters = [&] {
    std::string letters;
    while (!dice.chance(0.05)) letters += dice.chance(0.7) ? 'a' : dice.chance(0.5) ? 'b' : 'c';
    return letters;
  };
  for (int trial = 0; trial < 1000; ++trial) {
    const std::string before = random_letters();
    const std::string after = random_letters();
    const std::string diff = unified_diff(line_per_letter(before), line_per_letter(after), 1000);
    ASSERT_EQ(patched_letters(before, diff), after) << before;
    const auto lines = split(diff, '\n');
    const auto removed =
        std::count_if(lines.begin(), lines.end(), [](const auto& line) { return line.starts_with('-'); });
    ASSERT_EQ(before.size() - removed, longest_common_subsequence(before, after));
  }
}

TEST(UnifiedDiff, IsBounded) {
  EXPECT_EQ(unified_diff(line_per_letter(std::string(50000, 'a')), line_per_letter(std::string(50000, 'b')), 2),
            "@@ -1,50000 +1,50000 @@\n-a\n... and 99999 more lines\n");
  EXPECT_LT(unified_diff("", std::string(100000, 'x')).size(), 500);
}

}  // namespace
}  // namespace stencilbench
