"""`plugpu compile`."""

from command_case import FAILURE, USAGE, CommandCase


class Compile(CommandCase):
    def setUp(self) -> None:
        super().setUp()
        (self.scratch / "my headers").mkdir()
        (self.scratch / "my headers/a$#.cuh").write_text("int a = VALUE;\n")
        (self.scratch / "k.cu").write_text("#include <a$#.cuh>\n")

    def test_compile_lists_the_files_as_make_reads_them(self) -> None:
        self.plugpu("compile", "k.cu", "-t", "source", "-I", "my headers", "-o", "k.plugpu",
                    "--depfile", "k.d")
        self.assertEqual((self.scratch / "k.d").read_text(),
                         "k.plugpu: \\\n  k.cu \\\n  my\\ headers/a$$\\#.cuh\n")

    def test_compile_embeds_the_same_bytes_as_it_writes(self) -> None:
        self.plugpu("compile", "k.cu", "-t", "source", "-DA=1,2", "-o", "k.plugpu")
        self.plugpu("compile", "k.cu", "-t", "source", "-o", "k.h", "--embed", "k", "--", "-DA=1,2")
        numbers = (self.scratch / "k.h").read_text().partition("{")[2].rpartition(",")[0]
        self.assertEqual(bytes(map(int, numbers.split(","))),
                         (self.scratch / "k.plugpu").read_bytes())

    def test_compile_gives_the_compilers_lines_and_keeps_the_old_output(self) -> None:
        (self.scratch / "k.plugpu").write_text("old")
        result = self.plugpu("compile", "k.cu", "-t", "cpu", "-Imy headers", "-o", "k.plugpu",
                             code=FAILURE)
        self.assertRegex(result.stderr, r"\nmy headers/a\$#.cuh:1:\d+: error: .*VALUE")
        self.assertEqual((self.scratch / "k.plugpu").read_text(), "old")

    def test_compile_names_what_is_wrong_with_its_arguments(self) -> None:
        for arguments, code, words in [
            ("k.cu -o x", USAGE, "--target"),
            ("k.cu -t sm90 -o x", USAGE, "sm_90"),
            ("k.cu -t source -o ./k.cu", USAGE, "overwritten"),
            ("k.cu other.cu -t source -o x", USAGE, "one source"),
            ("k.cu -t source -o x --embed 1k", USAGE, "not a name"),
            ("absent.cu -t source -o x", FAILURE, "No such file"),
            (". -t source -o x", FAILURE, "directory"),
            ("k.cu -t source -o absent/x", FAILURE, "cannot write absent/x"),
            ("k.cu -t source -o /dev/full", FAILURE, "No space"),
        ]:
            self.assertIn(words, self.plugpu("compile", *arguments.split(), code=code).stderr)
        self.assertFalse((self.scratch / "x").exists())
        self.assertIn("#include", (self.scratch / "k.cu").read_text())
