#include "bundle/foreign_code.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

TEST(ForeignBundle, KeepsALibraryAsBase64) {
  Bundle stored;
  for (const auto& [bytes, text] : std::map<std::string, std::string>{
           {"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {std::string("\xFB\xFF\0\x80", 4), "+/8AgA=="}}) {
    store_foreign_library(bytes, stored);
    EXPECT_EQ(stored.files.at(foreign_library_file), text);
    EXPECT_EQ(foreign_library_of(stored), bytes);
  }
  for (const char* damaged : {"Zm?v", "Zm9\xFF"}) {
    stored.files[foreign_library_file] = damaged;
    EXPECT_THROW(foreign_library_of(stored), UserError);
  }
}

TEST(ForeignBundle, StoresChoicesAsWordsAndRefusesUnknownOnes) {
  Bundle stored;
  store_foreign_library("code", stored);
  describe_foreign_code({.arrays = {{.type = NativeType::float16, .content = ForeignArray::Content::blocks}},
                         .routine = {{"run"}, {{.kind = ForeignParameter::Kind::handle}}},
                         .directives = Directives::openacc},
                        stored);
  std::string& text = stored.files.at(foreign_description_file);
  for (const char* pair :
       {R"("type": "half")", R"("content": "blocks")", R"("kind": "handle")", R"("directives": "openacc")"})
    EXPECT_THAT(text, ::testing::HasSubstr(pair));
  EXPECT_EQ(foreign_code_of(stored).arrays.at(0).type, NativeType::float16);
  text = replace_all(text, "half", "quarter");
  EXPECT_THROW(foreign_code_of(stored), UserError);
}

}  // namespace
}  // namespace stencilbench
