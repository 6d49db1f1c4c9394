"""import: where files are found, what each one sees, and what is said when one is missing."""

from support import TlcTest

MAIN = 'import "lib/a.tl"\nfn main() -> i64 { return a() }\n'


class Imports(TlcTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "lib").mkdir()
        (self.folder / "far away").mkdir()
        self.write("main.tl", MAIN)

    def gives(self, value: int, *words: str, file: str = "main.tl") -> None:
        self.assertEqual(self.tlc("run", file, "-t", "ref", *words).split()[-1], str(value))

    def test_the_importing_files_folder_comes_before_the_search_path(self) -> None:
        self.write("lib/a.tl", '\ufeffimport "b é.tl"\r\nfn a() { return B }\r\n')
        self.write("far away/b é.tl", "const B = 1\n")
        self.write("b é.tl", "const B = 2\n")
        self.refuses(1, "lib/a.tl:1:8: error: cannot find 'b é.tl'", "check", "main.tl")
        self.gives(1, "-I", "far away")
        self.write("lib/b é.tl", "const B = 3\n")
        self.gives(3, "-I", "far away")

    def test_a_file_counts_once_in_diamonds_and_cycles(self) -> None:
        self.write("lib/a.tl", 'import "b.tl"\nimport "../lib/c.tl"\nfn a() { return b() + C }\n')
        self.write("lib/b.tl", 'import "c.tl"\nimport "../main.tl"\nfn b() { return 10 * C }\n')
        self.write("lib/c.tl", 'import "a.tl"\nimport "c.tl"\nconst C = 2\n')
        self.gives(22)

    def test_defines_reach_imported_constants_and_types(self) -> None:
        self.write("lib/a.tl", "type T = i32\nconst C = 300\nfn a() { return C as T }\n")
        self.gives(300)
        self.gives(1, "-DT=u8", "-DC=257")

    def test_a_file_does_not_see_its_importer(self) -> None:
        self.write("main.tl", MAIN + "const N = 7\nfn relu(x) { return 100 }\n")
        total = "fn total(x: Tensor<i64, [N]>) { return sum(relu(x)) }\n"
        self.write("lib/a.tl", total + "fn a() { return total([-1, 5]) }\n")
        self.gives(5)
        self.write("lib/a.tl", "fn a() { return N }\n")
        self.refuses(1, "does not import the one that declares it", "check", "main.tl")

    def test_only_the_named_file_has_entry_points(self) -> None:
        self.write("lib/a.tl", "fn a() -> i64 { return 4 }\n")
        self.refuses(1, "because it is imported", "run", "main.tl", "-e", "a")

    def test_errors_name_both_places(self) -> None:
        self.write("lib/a.tl", "fn a() { return 1 }\nfn main() {}\n")
        self.refuses(1, "lib/a.tl:2:4: note: the other 'main' is here", "check", "main.tl")
        self.write("lib/a.tl", "\nfn a() { return 1.5 << 1 }\n")
        self.refuses(1, "main.tl:2:27: note: in the call of 'a' here", "check", "main.tl")

    def test_a_folder_is_no_file(self) -> None:
        (self.folder / "lib/a.tl").mkdir()
        self.refuses(1, "main.tl:1:8: error: cannot import 'lib/a.tl'", "check", "main.tl")

    def test_a_parsed_dump_needs_no_source(self) -> None:
        self.write("lib/a.tl", 'import "../main.tl"\nfn a() { return 6 }\n')
        self.tlc("main.tl", "--emit", "sx", "--after", "parse", "-o", "parsed.sx")
        (self.folder / "lib/a.tl").unlink()
        self.gives(6, file="parsed.sx")

    def test_imports_are_dependencies_and_are_never_overwritten(self) -> None:
        self.write("lib/a.tl", "fn a() { return 6 }\n")
        self.tlc("main.tl", "-t", "c", "--prefix", "my_", "-o", "out.c", "-MD", "-MP")
        self.assertEqual(self.read("out.d"), "out.c: main.tl lib/a.tl\nlib/a.tl:\n")
        self.refuses(2, "is also an input", "main.tl", "--emit", "sx", "-o", "lib/a.tl")
