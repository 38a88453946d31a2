#include "measure/inputs/blind_inputs.hpp"

#include "measure/short_call.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

std::string blind_note(const std::string& text, const std::string& grid = "torus:6x5") {
  ShortCall call(text, grid);
  BlindInputs blind(call.program);
  blind.sample(call.validator);
  blind.confirm(call.validator);
  return blind.note().value_or("none");
}

TEST(BlindInputs, NamesWhatCodeCouldIgnore) {
  const std::vector<std::pair<std::string, std::string>> blind = {
      {"in cell,K b test [-1e-13, 1e-13]\nout cell,K y\ny[c,k] <- a[c,k] + b[c,k]", "used 0 in"},
      {"in float cell,K b test [0, 5e-8]\nout float cell,K y\ny[c,k] <- float(a[c,k]) + b[c,k]", "used 0 in"},
      {"in cell b test [1, 1 + 1e-13]\nout cell,K y\ny[c,k] <- a[c,k]*b[c]", "used 1 in"},
      {"in cell,K b\nout cell,K y\ny[c,k] <- max(a[c,k], b[c,k])", "used 0 in"},
      {"in bool cell,K b test share(0)\nout cell,K y\ny[c,k] <- -a[c,k] if b[c,k] else a[c,k]", "used 0 in"},
      {"scalar b = 1e-20\nout cell,K y\ny[c,k] <- a[c,k] + b", "used 0 in"},
      {"inout cell,K b\nb[c,k] <- a[c,k] + 1e-15*b[c,k]", "used 0 in"},
      {"in cell,K b\nout cell,K y tolerance 1e-3\ny[c,k] <- 1e6*a[c,k] if k == 0 else b[c,k]", "used 0 in"}};
  for (const auto& [text, stand_in] : blind) {
    EXPECT_THAT(blind_note("in cell,K a test [1, 2]\n" + text),
                AllOf(HasSubstr("the check is blind to b:"), HasSubstr(stand_in)))
        << text;
  }
}

TEST(BlindInputs, IsSilentAboutInputsThatCountOrAreNeverRead) {
  for (const char* text :
       {"out cell,K y\ny[c,k] <- a[c,k]",
        "out cell,K y\nswitch bool on = false\nt[c,k] = b[c,k]\ny[c,k] <- t[c,k] if on else a[c,k]",
        "out cell,K y\ny[c,k] <- 1e25 if k == 0 else b[c,k]", "out cell,K y\ny[c,k] <- a[c,k] where b[c,k] < 0.5",
        "out cell,K y z\ny[c,k] <- a[c,k] + 1e-20*b[c,k]\nz[c,k] <- b[c,k]",
        "out cell,K y\ny[c,k] <- a[c,k] if k > 2 else b[c,k] where k > 2",
        "out int cell y\ny[c] <- 1 if b[c,3] > 0.5 else 0"}) {
    EXPECT_EQ(blind_note(std::string("in cell,K a b\n") + text), "none") << text;
  }
}

TEST(BlindInputs, IsSilentAboutOldValuesThatTheCallOverwritesBeforeItReads) {
  const auto note_with = [](const std::string& first_written) {
    return blind_note(
        "in cell,K a test [1, 2]\ninout cell,K w\nout cell,K y\nscalar int first = " + first_written +
        "\non cell, K[first, nlev)\nw[c,k] <- a[c,k]\nthen\non cell\ny[c,k] <- a[c,k] + 1e-15*w[c,nlev-2]");
  };
  EXPECT_EQ(note_with("nlev - 2"), "none");
  EXPECT_THAT(note_with("nlev - 1"), HasSubstr("blind to w:"));
}

TEST(BlindInputs, LooksAtEveryPointBeforeItSpeaks) {
  ShortCall call("in cell,K a b\nout cell,K y\ny[c,k] <- b[c,k] if c == 777 and k == 3 else a[c,k]", "R2B2");
  BlindInputs blind(call.program);
  blind.sample(call.validator);
  EXPECT_NE(blind.note(), std::nullopt);
  blind.confirm(call.validator);
  EXPECT_EQ(blind.note(), std::nullopt);
  const Field& b = call.validator.call().fields.at("b");
  const std::int64_t offset = b.layout().offset(777, 0, 3);
  EXPECT_EQ(b.get(offset), call.validator.expected().at("y").get(offset));
}

}  // namespace
}  // namespace stencilbench
