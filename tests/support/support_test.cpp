#include <csignal>

#include "support/files.hpp"
#include "support/memory.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

namespace fs = std::filesystem;

ProcessResult run_script(const std::string& script, const ProcessOptions& options = {}) {
  return run_process({"sh", "-c", script}, options);
}

TEST(Process, SaysHowTheChildEnded) {
  const ProcessResult failed = run_script("echo out; echo error >&2; exit 7");
  EXPECT_EQ(failed.output, "out\nerror\n");
  EXPECT_EQ(failed.how_it_ended(), "exited with status 7");
  const ProcessResult crashed = run_script("ulimit -c 0; kill -SEGV $$");
  EXPECT_FALSE(crashed.succeeded());
  EXPECT_EQ(crashed.how_it_ended(), "crashed (Segmentation fault)");
  EXPECT_EQ(user_error_of([] { run_process({"no-such-program"}); }), "cannot find the program 'no-such-program'");
}

TEST(Process, EndsAHungChild) {
  for (const char* script : {"exec sleep 600", "exec sleep 600 >&- 2>&-", "while :; do echo busy; done"}) {
    const ProcessResult result = run_script(script, {.timeout_seconds = 0.1});
    EXPECT_EQ(result.how_it_ended(), "hung") << script;
    EXPECT_FALSE(result.succeeded());
  }
}

TEST(Process, DoesNotWaitForWhatTheChildLeftRunning) {
  const ProcessResult result = run_script("sleep 600 & echo $!", {.timeout_seconds = 300});
  EXPECT_EQ(kill(std::stoi(result.output), SIGKILL), 0);
  EXPECT_EQ(result.how_it_ended(), "exited with status 0");
}

TEST(Process, KeepsMessagesApartFromOutput) {
  std::vector<std::string> messages;
  const ProcessResult result = run_script("printf 'on' >&3; echo noise; printf 'e\\n%0200000d\\ncut short' 0 >&3",
                                          {.on_message = [&](std::string_view line) { messages.emplace_back(line); }});
  EXPECT_TRUE(messages == (std::vector<std::string>{"one", std::string(200'000, '0')}));
  EXPECT_EQ(result.output, "noise\n");
  const ProcessOptions refusing{.on_message = [](std::string_view line) { fail("{}", line); }};
  EXPECT_EQ(user_error_of([&] { run_script("echo stop >&3; exec sleep 600", refusing); }), "stop");
}

TEST(Process, PassesWordsAsTheyAreAndLimitsOutput) {
  EXPECT_EQ(run_process({"printf", "%s|", "a b", "$HOME;*", ""}).output, "a b|$HOME;*||");
  EXPECT_THAT(run_process({"env"}).output, HasSubstr("PATH="));
  EXPECT_THAT("\n" + run_process({"env"}, {.hidden_variables = {"PA"}}).output, Not(HasSubstr("\nPATH=")));
  const ScratchFolder folder;
  EXPECT_TRUE(run_script("echo > made; cat", {.folder = folder.path()}).succeeded());
  EXPECT_TRUE(exists(folder / "made"));
  EXPECT_EQ(run_script("head -c 5000000 /dev/zero").output.size(), 4'000'000);
}

TEST(Files, TextReadsTheSameHoweverItWasSaved) {
  using namespace std::string_literals;
  const ScratchFolder folder;
  for (const auto& [saved, encoding] : {std::pair("\xC3\xA4\nz\n"s, "UTF-8"),
                                        {"\xEF\xBB\xBF\xC3\xA4\r\nz\r\n"s, "UTF-8"},
                                        {"\xE4\rz\r"s, "latin1"},
                                        {"\xFF\xFE\xE4\0\r\0\n\0z\0\n\0"s, "UTF-16LE"},
                                        {"\xFE\xFF\0\xE4\0\n\0z\0\n"s, "UTF-16"}}) {
    write_file(folder / "text", saved);
    EXPECT_EQ(read_text_file(folder / "text", 100, encoding), "\xC3\xA4\nz\n");
    EXPECT_EQ(read_file(folder / "text", 100), saved);
  }
}

TEST(Files, TextThatIsNotUtf8IsRefusedWithItsLine) {
  const ScratchFolder folder;
  for (const char* ending : {"\xE2z", "\xE2\x82"}) {
    write_file(folder / "text", std::string(100'000, '\n') + ending);
    EXPECT_THAT(user_error_of([&] { read_text_file(folder / "text", 200'000); }),
                AllOf(HasSubstr("text: line 100001: the byte 0xE2 is not valid UTF-8"), Not(HasSubstr("--encoding"))));
  }
  EXPECT_THAT(user_error_of([&] { read_text_file(folder / "text", 200'000, "runes"); }),
              HasSubstr("unknown encoding 'runes'"));
}

TEST(Files, NameTheFileAndTheCause) {
  const ScratchFolder folder;
  write_file(folder / "file", "12345");
  EXPECT_EQ(read_file(folder / "file", 5), "12345");
  EXPECT_THAT(user_error_of([&] { read_file(folder / "file", 4); }), HasSubstr("file: larger than the limit of 4 B"));
  EXPECT_THAT(user_error_of([&] { read_file("/dev/zero", 100); }), HasSubstr("larger than the limit"));
  EXPECT_THAT(user_error_of([&] { read_file(folder / "gone", 5); }), HasSubstr("gone: cannot read: No such file"));
  EXPECT_THAT(user_error_of([&] { read_file(folder.path(), 5); }), HasSubstr("Is a directory"));
  EXPECT_THAT(user_error_of([&] { write_file(folder / "file/x", ""); }), HasSubstr("cannot create the folder"));
  EXPECT_THAT(user_error_of([&] { write_file(folder.path(), ""); }), HasSubstr("cannot write: Is a directory"));
  EXPECT_THAT(user_error_of([&] { require_writable(folder / "file/a/b"); }), HasSubstr("file is not a folder"));
  EXPECT_THAT(user_error_of([&] { require_writable(folder.path()); }), HasSubstr("it is a folder"));
  require_writable(folder / "new/x");
  EXPECT_FALSE(exists(folder / "new"));
}

TEST(Files, WritingKeepsLinksAndLeavesNoDraft) {
  fs::path scratch;
  {
    const ScratchFolder folder;
    scratch = folder.path();
    write_file(folder / "a/target", "old");
    fs::create_symlink("target", folder / "a/link");
    write_file(folder / "a/link", "new");
    EXPECT_EQ(read_file(folder / "a/target", 5), "new");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder / "a"), {}), 2);
  }
  EXPECT_FALSE(exists(scratch));
}

TEST(Hash, NeverChangesAndTellsPartsApart) {
  // The published XXH3-128 of no bytes, and the first output of SplitMix64 from seed 0.
  EXPECT_EQ(digest_of("").hex(), "99aa06d3014798d86001c324468d497f");
  EXPECT_EQ(mix_bits(0), 0xE220A8397B1DCDAF);
  EXPECT_NE(Hasher().add("ab").add("c").digest(), Hasher().add("a").add("bc").digest());
  const ScratchFolder folder;
  write_file(folder / "one", std::string(3'000'000, 'x') + "1");
  write_file(folder / "two", std::string(3'000'000, 'x') + "2");
  EXPECT_NE(digest_of_file(folder / "one"), digest_of_file(folder / "two"));
}

TEST(Text, ANumberIsTheWholeText) {
  EXPECT_EQ(parse_integer("+12"), 12);
  EXPECT_EQ(parse_real("-2.5e-1"), -0.25);
  for (const char* text : {"", "+", "+-1", "1 ", "1,5", "0x10", "1e999"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
    EXPECT_EQ(parse_real(text), std::nullopt) << text;
  }
  EXPECT_EQ(parse_integer("1.0"), std::nullopt);
  EXPECT_EQ(parse_integer("9223372036854775808"), std::nullopt);
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  const std::vector<std::string> choices = {"on", "off", "greedy", "calculate_nabla4"};
  const std::map<std::string, std::string> nearest = {
      {"of", "off"}, {"ON", "on"}, {"gredy", "greedy"}, {"nabla4", "calculate_nabla4"}};
  for (const auto& [typed, meant] : nearest) EXPECT_EQ(suggestion(typed, choices), " Did you mean '" + meant + "'?");
  EXPECT_EQ(suggestion("cdua", {"cpu", "cuda"}), " Did you mean 'cuda'?");
  for (const char* typed : {"", "xy", "aggressive"}) EXPECT_EQ(suggestion(typed, choices), "") << typed;
  EXPECT_EQ(user_error_of([] {
              require_choice("state", "hot", {"cold", "warm"});
            }),
            "unknown state 'hot'; the choices are cold, warm.");
}

TEST(Text, PrintableKeepsLettersAndDropsControls) {
  EXPECT_EQ(printable("Z\xC3\xBCrich \xE2\x82\xAC \xF0\x9F\x8C\xA7"), "Z\xC3\xBCrich \xE2\x82\xAC \xF0\x9F\x8C\xA7");
  EXPECT_EQ(printable("\x1B[0m\n\t\x7F"), "?[0m???");
  EXPECT_EQ(printable("a\n\tb\r", true), "a\n\tb?");
  // Latin-1, a C1 control, an overlong form, a surrogate, and a character cut short.
  EXPECT_EQ(printable("\xFC \xC2\x9B \xC0\xAF \xED\xA0\x80 \xE2\x82"), "? ?? ?? ??? ??");
}

TEST(Memory, RefusesWhatCannotFit) {
  EXPECT_EQ(user_error_of([] { require_memory(1e3, "a column"); }), "(no error)");
  EXPECT_THAT(user_error_of([] { require_memory(9e15, "the grid"); }),
              HasSubstr("the grid needs about 9000.0 TB of memory, but only "));
}

}  // namespace
}  // namespace stencilbench
