#include "report/text_table.hpp"

#include "testing/testing.hpp"

namespace stencilbench {
namespace {

TEST(TextTable, AlignsByCharactersAndCleansCells) {
  TextTable table({{"name"}, {"n", Align::right}, {"note"}});
  EXPECT_TRUE(table.empty());
  table.add_row({"größer", "1", "a\nb\x1b"});
  table.add_row({"x", "100"});
  EXPECT_EQ(table.render(" "),
            " name      n  note\n"
            " größer    1  a?b?\n"
            " x       100\n");
}

TEST(TextTable, LeavesOutEmptyTitles) {
  TextTable table({{""}, {""}});
  table.add_row({"a", "b"});
  EXPECT_EQ(table.render("  "), "  a  b\n");
}

}  // namespace
}  // namespace stencilbench
