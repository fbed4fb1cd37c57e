"""The ways in that start from an installed tree. They reuse the objects of this build."""

import os
import re
import shlex
import shutil
from pathlib import Path

import tap
from hosting import HERE, MAIN_JOB, PROJECT, Hosting


def library_folder(prefix: Path) -> Path:
    return next(prefix.rglob("libplugpu.so")).parent


class InstalledTree(Hosting):
    def setUp(self) -> None:
        super().setUp()
        self.version = self.built("VERSION")
        self.prefix = self.scratch / "moved here"
        self.succeed("meson", "install", "-C", self.built("BUILD_DIR"), "--no-rebuild",
                     DESTDIR=self.scratch / "installed")
        (self.scratch / f"installed{self.built('PREFIX')}").rename(self.prefix)

    def build_with_pkg_config(self, prefix: Path) -> None:
        flags = self.pkg_config(prefix, "--cflags", "--libs")
        self.succeed("c++", "-std=c++20", MAIN_JOB, *flags, "-o", "agree")

    def pkg_config(self, prefix: Path, *options: str) -> list[str]:
        folder = next(prefix.rglob("plugpu.pc")).parent
        found = self.succeed("pkg-config", *options, "plugpu", PKG_CONFIG_LIBDIR=folder)
        return shlex.split(found.stdout)

    def build_with_cmake(self, host: str, *options: str) -> Path:
        self.require_programs("cmake")
        shutil.copytree(HERE / host, self.scratch / host)
        shutil.copy(MAIN_JOB, self.scratch / host)
        search = f"-DCMAKE_PREFIX_PATH={self.prefix}"
        self.succeed("cmake", "-GNinja", "-S", host, "-B", "build", search, *options)
        self.succeed("cmake", "--build", "build")
        return self.scratch / "build"

    def make_packages(self) -> dict[str, Path]:
        self.require_programs("dh")
        shutil.copytree(self.prefix, self.scratch / "tree/usr", symlinks=True)
        shutil.copytree(PROJECT / "debian", self.scratch / "tree/debian")
        libraries = library_folder(self.prefix)
        absent = [name for name in ("cuda", "hip", "opencl")
                  if not (libraries / f"plugpu/plugpu-{name}.so").exists()]
        self.succeed("env", "--chdir=tree", "debian/rules", "binary",
                     PLUGPU_LIBDIR=libraries.relative_to(self.prefix),
                     DEB_BUILD_PROFILES=" ".join(f"pkg.plugpu.no{name}" for name in absent),
                     DEB_BUILD_OPTIONS="nostrip", DPKG_DEB_COMPRESSOR_TYPE="none")
        return {file.name.split("_")[0]: file for file in self.scratch.glob("*.deb")}

    def test_a_moved_tree_serves_pkg_config(self) -> None:
        self.assertEqual(self.pkg_config(self.prefix, "--modversion"), [self.version])
        self.build_with_pkg_config(self.prefix)
        self.run_main_job("./agree", LD_LIBRARY_PATH=library_folder(self.prefix))

    def test_a_moved_tree_serves_cmake_and_asks_for_cpp20(self) -> None:
        self.run_main_job(self.build_with_cmake("cmake_host") / "agree")

    def check_kernels_follow_their_header(self) -> None:
        env = {"PLUGPU_BACKENDS": "cpu", "PLUGPU_CPU_COMPILER": "/absent/c++",
               "LD_LIBRARY_PATH": str(library_folder(self.prefix))}
        self.assertEqual(self.succeed("build/app", **env).stdout, "42\n")
        [header] = (self.scratch / "build").rglob("kernels.h")
        written = header.stat().st_mtime_ns
        self.succeed("ninja", "-C", "build")
        self.assertEqual(header.stat().st_mtime_ns, written)
        (self.scratch / "kernel_app/answer.cuh").write_text("#error it was read again\n")
        self.assertIn("answer.cuh:1:", self.attempt("ninja", "-C", "build").stdout)

    def test_cmake_embeds_kernels(self) -> None:
        self.build_with_cmake("kernel_app")
        self.check_kernels_follow_their_header()

    def test_meson_embeds_kernels(self) -> None:
        shutil.copytree(HERE / "kernel_app", self.scratch / "kernel_app")
        self.succeed("meson", "setup", "build", "kernel_app",
                     PATH=f"{self.prefix}/bin:{os.environ['PATH']}",
                     PKG_CONFIG_PATH=library_folder(self.prefix) / "pkgconfig")
        self.succeed("ninja", "-C", "build")
        self.check_kernels_follow_their_header()

    def test_the_build_the_headers_and_the_library_have_one_version(self) -> None:
        build = self.build_with_cmake("cmake_c_host", f"-DEXPECTED_VERSION={self.version}")
        self.assertEqual(self.succeed(build / "version").stdout.split(), [self.version] * 2)
        soname = f"libplugpu.so.{self.version.split('.')[0]}"
        self.assertIn(f"[{soname}]", self.succeed("readelf", "-d", build / "version").stdout)

    def test_the_moved_command_uses_the_library_and_plugins_beside_it(self) -> None:
        report = self.succeed(self.prefix / "bin/plugpu", "doctor", "--json").stdout
        self.assertIn(f"{library_folder(self.prefix)}/plugpu/plugpu-cpu.so", report)
        self.assertNotIn(self.built("BUILD_DIR"), report)

    def test_nothing_of_the_tests_is_installed(self) -> None:
        libraries = {file.name for file in self.prefix.rglob("*.so*")}
        self.assertEqual([name for name in libraries if "plugpu" not in name], [])
        self.assertEqual([file.name for file in (self.prefix / "bin").iterdir()], ["plugpu"])

    def test_no_installed_file_needs_more_than_the_libraries_of_any_linux(self) -> None:
        self.require_programs("readelf")
        allowed = r"ld-|ld64|lib(plugpu|c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+(abi)?|[a-z]+san)\."
        binaries = [file for file in self.prefix.rglob("*")
                    if file.is_file() and file.read_bytes().startswith(b"\x7fELF")]
        self.assertLessEqual({"plugpu", "plugpu-probe", "libplugpu.so", "plugpu-cpu.so"},
                             {file.name for file in binaries})
        for file in binaries:
            section = self.succeed("readelf", "--dynamic", file).stdout
            needed = re.findall(r"\(NEEDED\).*\[(.*)\]", section)
            self.assertEqual([name for name in needed if not re.match(allowed, name)], [], file)

    def test_debian_packages_keep_the_parts_apart_and_work_together(self) -> None:
        packages = self.make_packages()
        plugins = [file.stem.removeprefix("plugpu-") for file in self.prefix.rglob("plugpu-*.so")]
        expected = ["libplugpu1", "libplugpu-dev", "plugpu"]
        self.assertCountEqual(packages, expected + [f"plugpu-plugin-{name}" for name in plugins])

        control = self.succeed("dpkg-deb", "--field", packages["libplugpu1"]).stdout
        self.assertIn(f"Version: {self.version}\n", control)
        self.assertRegex(control, re.compile("^Depends: plugpu-plugin-cpu .*libc6", re.MULTILINE))

        def unpack(*names: str) -> None:
            for name in names:
                self.succeed("dpkg-deb", "--extract", packages[name], "root")

        usr = self.scratch / "root/usr"
        unpack("libplugpu1", "libplugpu-dev")
        self.build_with_pkg_config(usr)
        libraries = library_folder(usr)
        self.assertIn("No device", self.attempt("./agree", LD_LIBRARY_PATH=libraries).stderr)

        unpack("plugpu-plugin-cpu", "plugpu")
        self.run_main_job("./agree", LD_LIBRARY_PATH=libraries)
        self.assertIn("cpu:0", self.succeed(usr / "bin/plugpu", "devices").stdout)

        unpack(*packages)
        installed = [file.relative_to(self.prefix) for file in self.prefix.rglob("*")]
        left_out = [file for file in installed
                    if not (usr / file).exists() and not (usr / f"{file}.gz").exists()]
        self.assertEqual(left_out, [])


if __name__ == "__main__":
    tap.main(InstalledTree)
