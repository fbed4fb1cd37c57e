"""What the packaging tests share: each builds the main job outside the checkout, and runs it."""

import os
from pathlib import Path

import tap

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
MAIN_JOB = PROJECT / "examples/agree.cpp"


class Hosting(tap.Case):
    user_name = "Packaging test"
    user_email = "test@example.invalid"

    def setUp(self) -> None:
        super().setUp()
        # The test runner points this at the build tree, whose library must not be the one found.
        os.environ.pop("LD_LIBRARY_PATH", None)
        settings = self.scratch / "gitconfig"
        settings.write_text(f"[user]\nname = {self.user_name}\nemail = {self.user_email}\n")
        os.environ["GIT_CONFIG_GLOBAL"] = str(settings)

    def run_main_job(self, program: str | Path, **env: str | Path) -> None:
        result = self.succeed(program, PLUGPU_BACKENDS="cpu", PLUGPU_CPU_DEVICES="2", **env)
        self.assertIn("2 of 2 devices agree", result.stdout)
