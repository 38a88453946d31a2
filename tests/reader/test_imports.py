"""Names are followed across modules as Python would, and nothing is run."""

import os
from unittest import mock

from support import CheckoutTest, program_with


class Imports(CheckoutTest):
    def factor(self, above: str, use: str = "FACTOR", file: str = "a.py") -> str:
        """Returns the number that a use of a constant becomes."""
        self.write(file, program_with(f"return x * {use}", above=above))
        text = self.text()
        (self.root / file).unlink()
        return next(line for line in text.splitlines() if line.startswith("let ")).partition(" = ")[2]

    def refusal(self, above: str) -> str:
        self.write("a.py", program_with("return x * FACTOR", above=above))
        return self.error()

    def test_forms_of_import(self) -> None:
        self.write("lib/__init__.py", "from .inner.values import FACTOR as EXPORTED\nfrom . import inner")
        self.write("lib/inner/__init__.py", "")
        self.write("lib/inner/values.py", "FACTOR = 2.5")
        for above, use in [
            ("from lib.inner.values import FACTOR", "FACTOR"),
            ("from lib.inner.values import *", "FACTOR"),
            ("from lib.inner import values as v", "v.FACTOR"),
            ("import lib.inner.values", "lib.inner.values.FACTOR"),
            ("import lib.inner.values as v", "v.FACTOR"),
            ("from lib import EXPORTED", "EXPORTED"),
            ("from lib import inner", "inner.values.FACTOR"),
            ("from ..inner.values import FACTOR", "FACTOR"),
            ("try:\n    from lib import EXPORTED\nexcept ImportError:\n    raise", "EXPORTED"),
        ]:
            with self.subTest(above):
                self.assertEqual(self.factor(above, use, "lib/user/a.py"), "2.5")

    def test_a_namespace_package_in_several_folders(self) -> None:
        self.write("one/src/space/common/__init__.py", "")
        self.write("one/src/space/common/math.py", "import math\nFACTOR = math.sqrt(6.25)")
        file = "two/src/space/model/a.py"
        self.assertEqual(self.factor("import space.common.math", "space.common.math.FACTOR", file), "2.5")
        self.write(file, program_with("return x"))
        self.assertEqual(self.only("run")["module"], "space.model.a")

    def test_an_installed_namespace_package_has_its_whole_name(self) -> None:
        for installation in ("env/site-packages", "usr/dist-packages"):
            self.write(f"{installation}/space/model/core/__init__.py", "")
            file = self.write(f"{installation}/space/model/core/src/a.py", program_with("return x"))
            for root in file.parents[:5]:
                with self.subTest(root):
                    self.assertEqual(self.only("run", root=root)["module"], "space.model.core.src.a")

    def test_an_installed_package_can_interfere_only_if_the_program_reads_from_it(self) -> None:
        self.write("site-packages/library/__init__.py", "OTHER = 2.5\nexec(input(), input())")
        self.write("site-packages/space/values.py", "import library\nFACTOR = 2.5")
        above = "from space.values import FACTOR\nfrom library import OTHER"
        file = str(self.write("site-packages/space/a.py", program_with("return x * FACTOR", above=above)))
        self.assertIn("let FACTOR = 2.5", self.text(file))
        self.write("site-packages/space/a.py", program_with("return x * OTHER", above=above))
        self.assertIn("library/__init__.py:2:1: this may change names", self.error(file))

    def test_the_nearest_of_two_modules_is_taken(self) -> None:
        self.write("one/values.py", "FACTOR = 2.5")
        self.write("two/values.py", "FACTOR = 3.5")
        self.assertEqual(self.factor("from values import FACTOR", file="one/a.py"), "2.5")
        self.assertEqual(self.factor("from values import FACTOR", file="two/a.py"), "3.5")

    def test_a_file_outside_the_checkout_imports_from_it_or_from_pythonpath(self) -> None:
        self.write(".elsewhere/pyproject.toml", "")
        self.write("src/values.py", "FACTOR = 2.5")
        file = str(self.write(".elsewhere/a.py", program_with("return x * FACTOR", above="from values import FACTOR")))
        self.assertIn("let FACTOR = 2.5", self.text(file))
        self.assertIn("add its folder to PYTHONPATH", self.error(file, root=None))
        with mock.patch.dict(os.environ, PYTHONPATH=str(self.root / "src")):
            self.assertIn("let FACTOR = 2.5", self.text(file, root=None))

    def test_installed_copies_are_not_read(self) -> None:
        self.write("env/pyvenv.cfg", "")
        self.write("env/lib/a.py", program_with("return x", name="installed"))
        self.write("tests/a.py", program_with("return x", name="of_a_test"))
        self.write("a.py", program_with("return x"))
        self.assertEqual(self.only(command="list")["id"], "run")

    def test_constants(self) -> None:
        for above in [
            "FACTOR = 1.25\nFACTOR *= 2",
            "ONE, FACTOR = 1.0, 2.5",
            "LEVEL = 2\nif LEVEL > 1:\n    FACTOR = 2.5\nelse:\n    FACTOR = 3.5",
            "FACTOR = 2.5\nif __name__ == '__main__':\n    FACTOR = 3.5",
            "import numpy as np\nFACTOR = np.float64('5') / max(1, 2)",
            "class A:\n    half = 1.25\nclass B(A):\n    pass\nFACTOR = B().half * 2",
            "import dataclasses\n@dataclasses.dataclass\nclass A:\n    a: float = 1.0\nFACTOR = A(a=2.5).a",
            "from gt4py.eve.utils import FrozenNamespace\nFACTOR = FrozenNamespace(a=2.5).a",
        ]:
            with self.subTest(above):
                self.assertEqual(self.factor(above), "2.5")

    def test_what_only_a_run_would_tell_is_refused(self) -> None:
        for above, cause in {
            "import os\nFACTOR = float(os.getenv('X'))": "the result of 'os.getenv' is not known",
            "def f():\n    return 2.0\nFACTOR = f()": "the result of 'f' is not known",
            "FACTOR = 1.0\nfor FACTOR in (2.0, 3.0):\n    pass": "is set in a loop",
            "FACTOR = 1.0\ndef f():\n    global FACTOR\n    FACTOR = 2.0": "a function may change 'FACTOR'",
            "class A:\n    a = 1.0\nA.a = 2.0\nFACTOR = A.a": "this may change 'a'",
            "class A:\n    def __init__(self):\n        self.a = 1.0\nFACTOR = A().a": "has a constructor",
            "from absent import FACTOR": "the module 'absent' is not beneath",
            "from toy.mesh import FACTOR": "'toy.mesh' has no attribute 'FACTOR'",
        }.items():
            with self.subTest(above):
                self.assertIn(cause, self.refusal(above))

    def test_modules_may_import_each_other(self) -> None:
        self.write("one.py", "import two\nBASE = 1.25\nFACTOR = two.DOUBLED")
        self.write("two.py", "from one import *\nDOUBLED = 2 * BASE")
        self.assertEqual(self.factor("from one import FACTOR"), "2.5")

    def test_a_name_that_depends_on_itself(self) -> None:
        self.write("one.py", "from two import FACTOR")
        self.write("two.py", "from one import FACTOR")
        self.assertIn("by an import cycle", self.refusal("from one import FACTOR"))

    def test_length_of_a_chain_of_definitions(self) -> None:
        chain = "FACTOR = 2.5\n" + 199 * "FACTOR = FACTOR\n"
        self.assertEqual(self.factor(chain), "2.5")
        self.assertIn("more than 200 definitions", self.refusal(chain + "FACTOR = FACTOR"))

    def test_nothing_is_run(self) -> None:
        witness = self.root / "witness"
        self.assertEqual(self.factor(f"open({str(witness)!r}, 'w')\nFACTOR = 2.5\nraise SystemExit"), "2.5")
        self.assertFalse(witness.exists())

    def test_precisions(self) -> None:
        self.write("a.py", program_with("return astype(astype(x, vpfloat) * vpfloat('0.1'), wpfloat)"))
        self.assertIn("<- x[c,k]*0.1\n", self.text())
        self.assertIn("<- double(float(x[c,k])*float(0.100000001))\n", self.text(precision="mixed"))
        self.assertIn("in float cell,K x\n", self.text(precision="single"))

    def test_single_precision_has_no_stray_doubles(self) -> None:
        scan = """
            @gtx.scan_operator(axis=K, forward=True, init=0.0)
            def _total(state: float, x: wpfloat) -> wpfloat:
                return state + x
            """
        self.write("a.py", program_with("return _total(x * (2.0 * plain))", above=scan, extra="plain: float"))
        self.assertNotIn("double", self.text(precision="single"))
        self.assertIn("x[c,k]*float(2.0*plain)", self.text(precision="single"))
        self.assertNotIn("float", self.text(precision="mixed"))

    def test_text_ignores_what_is_unrelated(self) -> None:
        self.write("a.py", program_with("y = 2.0 * x\nreturn y * y"))
        before = self.text()
        (self.root / "a.py").unlink()
        self.write("moved/b.py", "# More.\nOTHER = 1\n" + program_with('"""Squares."""\ny = 2.0 * x\nreturn y * y'))
        self.assertEqual(self.text(), before)
