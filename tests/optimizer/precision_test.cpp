#include "optimizer/short_stencil.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

const std::string precision_lines =
    "type wp vp\nprecision mixed: vp = float\nprecision single: vp = float, wp = float\n";

Stencil read_in(const std::string& precision, const std::string& text) {
  return parse_stencil({"s.stencil", "stencil s\n" + text, precision});
}

TEST(Precisions, ChooseTheTypesAndTheTolerance) {
  const std::string text =
      precision_lines + "in vp cell,K a\nin wp cell,K b\nout wp cell,K y\ny[c,k] <- wp(a[c,k])*b[c,k]";
  const auto types_in = [&](const std::string& precision) {
    const Stencil stencil = read_in(precision, text).typed_for("default");
    return fmt::format("{} {} {:.1e}", name_of(stencil.program.argument("a").type),
                       name_of(stencil.program.argument("b").type), stencil.fields.at("y").tolerance);
  };
  EXPECT_EQ(types_in(""), "double double 1.0e-12");
  // Nothing is rounded to float, since the input is one already.
  EXPECT_EQ(types_in("mixed"), "float double 1.0e-12");
  EXPECT_EQ(types_in("single"), "float float 3.8e-06");
  EXPECT_THAT(read_in("", text).precisions, ElementsAre("mixed", "single"));
}

TEST(Precisions, CombineWithTheTypesOfVariants) {
  const Stencil stencil = read_in("single", R"(type wp stored
precision single: wp = float
variant single: stored = float
variant half: stored = half
in stored cell,K a
out wp cell,K y
y[c,k] <- wp(a[c,k]))");
  const ir::Program program = stencil.instantiate(stencil.variant("half"));
  EXPECT_EQ(program.argument("a").type, ValueType::half);
  EXPECT_EQ(program.argument("y").type, ValueType::single);
}

TEST(Precisions, LeaveTheirWordsFreeAsNames) {
  const Stencil stencil = short_stencil(R"(type precision
variant mixed: precision = float
scalar wp single = 2
out precision cell,K y
scan down { precision s[c,k] = precision(wp*single) }
y[c,k] <- s[c,k])");
  EXPECT_TRUE(stencil.precisions.empty());
  EXPECT_EQ(stencil.program.argument("y").type, ValueType::single);
}

TEST(Precisions, MistakesAreNamed) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"type wp\nprecision half: wp = half\n", "3:11: a precision is called 'mixed' or 'single'"},
      {"precision single: wp = float\n", "2:19: 'wp' is no type declared above"},
      {"type wp\nprecision single: wp = int\n", "'double', 'float' or 'half'"},
      {"type wp\nprecision single: wp = float, wp = float\n", "'wp' is set twice"},
      {"type wp\nprecision single: wp = float\nprecision single: wp = float\n", "'single' is declared twice"},
      {"type wp\nvariant a: wp = float\nprecision single: wp = float\n", "but not by both"},
      {"type wp\nprecision single: wp = float\nvariant a: wp = float\n", "but not by both"},
      {"type wp\nprecision mixed: wp = float\nin wp cell a\nprecision single: wp = float\n", "before the first use"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(user_error_of([&] { short_stencil(std::string(mistake.first) + "out cell,K y\ny[c,k] <- 1"); }),
                HasSubstr(mistake.second));
  }
}

TEST(Precisions, ShippedStencilsInSingleComputeNothingInDouble) {
  int checked = 0;
  for (const Stencil& in_double : shipped_stencils()) {
    if (in_double.precisions.empty()) continue;
    SCOPED_TRACE(in_double.name());
    ++checked;
    EXPECT_NO_THROW(parse_stencil({"it", in_double.source.text, "mixed"}));
    const ir::Program program = parse_stencil({"it", in_double.source.text, "single"}).program;
    for (const Argument& argument : program.arguments)
      EXPECT_FALSE(argument.is_field() && argument.type == ValueType::real) << argument.name;
    for (const ir::Map& map : program.maps) {
      for (const ir::Expr& value : ir::distinct_values(map.roots()))
        EXPECT_FALSE(value->type == ValueType::real && ir::is_arithmetic(value->op) && value->op != ir::Op::to_real)
            << map.name();
    }
  }
  EXPECT_EQ(checked, 12);
}

}  // namespace
}  // namespace stencilbench
