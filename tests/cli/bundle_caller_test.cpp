#include "cli/cli_fixture.hpp"

namespace stencilbench {
namespace {

using CliBundleCaller = Cli;

/// Calls mine.stencil's kernel on 5 cells of 6 levels. Its parameters are the strides and the offset of the arrays.
constexpr const char* bundle_caller = R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "emitted/kernels.cpp"
alignas(64) static double a[1024], b[1024];
int main(int, char** words) {
  const int64_t element = atoi(words[1]), level = atoi(words[2]), offset = 256 + atoi(words[3]);
  int32_t zero = 0, cells = 5, levels = 6;
  double factor = 2;
  for (double& value : a) value = 3;
  sb_argument arguments[16];
  int count = 0;
  for (; sb::expected_arguments[count].name != nullptr; ++count) {
    const char* name = sb::expected_arguments[count].name;
    void* scalar = strstr(name, "start") ? &zero : strstr(name, "horizontal") || strstr(name, "cells") ? &cells : &levels;
    arguments[count] = {name, name[0] == 'f' ? &factor : scalar, 0, 0, 0};
    if (name[1] == 0) arguments[count] = {name, (name[0] == 'a' ? a : b) + offset, element, 0, level};
  }
  if (words[4][0] == 'n') arguments[0].name = "other";
  const sb_call call{arguments, words[4][0] == 'c' ? 1 : count};
  char message[300];
  const sb_call_check check = sb_check_call;
  if (words[4][0] != 'r') return printf("%d %s", check(&call, message, sizeof message), message) < 0;
  compute_b(&call);
  printf("%g", b[offset + 4*element + 5]);
}
)";

TEST_F(CliBundleCaller, ArraysOfAnotherLayoutAreRefusedWithTheReason) {
  fine("explain mine.stencil --emit emitted");
  write("caller.cpp", bundle_caller);
  const Reply built = shell("${CXX:-g++} -std=c++17 -march=native -fopenmp caller.cpp -o caller");
  ASSERT_EQ(built.status, 0) << built;
  EXPECT_EQ(shell("./caller 8 1 0 ask").out, "0 ");
  EXPECT_EQ(shell("./caller 8 1 0 run").out, "7");
  EXPECT_THAT(
      shell("./caller 6 1 0 ask").out,
      HasSubstr("has the strides (element 6, slot 0, level 1), but the kernels need (element 8, slot 0, level 1)"));
  EXPECT_THAT(shell("./caller 1 5 0 ask").out, HasSubstr("has the strides (element 1, slot 0, level 5)"));
  EXPECT_THAT(shell("./caller 8 1 2 ask").out, HasSubstr("starts 16 bytes past a multiple of 64"));
  EXPECT_THAT(shell("./caller 8 1 0 name").out, HasSubstr("but is other"));
  EXPECT_THAT(shell("./caller 8 1 0 count").out, HasSubstr("but got 1"));
  const Reply unasked = shell("ulimit -c 0; exec ./caller 6 1 0 run");
  EXPECT_EQ(unasked.status, 128 + SIGABRT);
  EXPECT_THAT(unasked.err, HasSubstr("but the kernels need"));
}

}  // namespace
}  // namespace stencilbench
