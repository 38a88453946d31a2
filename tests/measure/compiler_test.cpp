#include "device/kernels.hpp"
#include "support/process.hpp"
#include "testing/scoped_variable.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

class CompilerTest : public ::testing::Test {
 protected:
  static Bundle answering(int number) {
    return bundle_of_source("answer.cpp", "extern \"C\" int answer() { return NUMBER; }",
                            {fmt::format("-DNUMBER={}", number)});
  }
  static int answer_of(const Compiled& compiled) {
    return reinterpret_cast<int (*)()>(load_symbol(compiled.object, "answer"))();
  }

  const ScratchFolder folder_;
  const ScopedVariable cache_{"STENCILBENCH_CACHE", folder_ / "a cache"};
};

TEST_F(CompilerTest, CompilesEqualCodeOnce) {
  const Bundle one = answering(1);
  const Bundle two = answering(2);
  Bundle renamed = one;
  renamed.variant = "other";
  std::size_t builds = 0;
  const auto built = Compiler().compile_all({&one, &two, &renamed}, [&](std::size_t, std::size_t) { ++builds; });
  EXPECT_EQ(builds, 2);
  EXPECT_THAT((std::vector{answer_of(built[0]), answer_of(built[1]), answer_of(built[2])}), ElementsAre(1, 2, 1));
  const Compiled again = Compiler().compile(one);
  EXPECT_EQ(again.seconds, 0);
  EXPECT_EQ(again.object, built[0].object);

  Bundle other_header = one;
  other_header.files["stencilbench_abi.h"] += "\n";
  EXPECT_NE(Compiler().compile(other_header).object, again.object);
  const ScopedVariable other_compiler("STENCILBENCH_CXX", Compiler().command()[0] + " -O1");
  EXPECT_NE(Compiler().compile(one).object, again.object);
}

TEST_F(CompilerTest, RebuildsADamagedObject) {
  const Compiler compiler;
  const std::filesystem::path object = compiler.compile(answering(3)).object;
  const std::string whole = read_file(object, 10'000'000);
  for (const std::string& damaged : {whole.substr(0, whole.size() / 2), "X" + whole.substr(1)}) {
    write_file(object, damaged);
    EXPECT_NE(compiler.compile(answering(3)).seconds, 0);
  }
  std::filesystem::remove(object);
  EXPECT_EQ(answer_of(compiler.compile(answering(3))), 3);
}

TEST_F(CompilerTest, PassesOnTheComplaintAndCachesNothing) {
  const Compiler compiler;
  EXPECT_THAT(user_error_of([&] { compiler.build(bundle_of_source("bad.cpp", "\nint x = oops;", {}), "my kernel"); }),
              AllOf(HasSubstr("my kernel does not compile"), HasSubstr("bad.cpp:2:"), HasSubstr("oops")));
  EXPECT_TRUE(std::filesystem::is_empty(compiler.cache_folder()));
}

TEST_F(CompilerTest, WorksWithoutACacheFolder) {
  write_file(folder_ / "file", "");
  const ScopedVariable unset("STENCILBENCH_CACHE", "");
  const ScopedVariable unusable("XDG_CACHE_HOME", folder_ / "file");
  const Compiler compiler;
  EXPECT_EQ(answer_of(compiler.compile(answering(4))), 4);
}

TEST_F(CompilerTest, SaysWhenThereIsNoCompiler) {
  const auto complaint_for = [](const char* compiler) {
    const ScopedVariable chosen("STENCILBENCH_CXX", compiler);
    return user_error_of([] { Compiler(); });
  };
  EXPECT_THAT(complaint_for("no-such-compiler"), HasSubstr("STENCILBENCH_CXX is 'no-such-compiler'"));
  EXPECT_THAT(complaint_for("false"), HasSubstr("no working C++ compiler: `false --version` exited with status 1"));
  const ScopedVariable no_cxx("CXX", "");
  const ScopedVariable no_path("PATH", folder_.path());
  EXPECT_THAT(complaint_for(""), HasSubstr("put g++ or clang++ on PATH"));
}

}  // namespace
}  // namespace stencilbench
