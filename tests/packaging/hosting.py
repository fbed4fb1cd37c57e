"""What the packaging tests share: each builds the main job outside the checkout, and runs it."""

import os
from pathlib import Path

import tap

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
MAIN_JOB = PROJECT / "examples/agree.cpp"


class Hosting(tap.Case):
    def setUp(self) -> None:
        super().setUp()
        # The test runner points this at the build tree, whose library must not be the one found.
        os.environ.pop("LD_LIBRARY_PATH", None)
        settings = self.scratch / "gitconfig"
        settings.write_text("[user]\nname = Packaging test\nemail = test@example.invalid\n")
        os.environ["GIT_CONFIG_GLOBAL"] = str(settings)

    def run_main_job(self, program: str | Path, **env: str | Path) -> None:
        result = self.succeed(program, PLUGPU_BACKENDS="cpu", PLUGPU_CPU_DEVICES="2", **env)
        self.assertIn("2 of 2 devices agree", result.stdout)
