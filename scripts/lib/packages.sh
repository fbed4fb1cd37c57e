# shellcheck shell=bash
# What each script needs from the distribution, and how it gets there.
# shellcheck disable=SC2034  # The scripts that source this file use the lists.

build_packages=(g++ meson ninja-build pkg-config libfmt-dev libcli11-dev nlohmann-json3-dev
  libxxhash-dev libboost-context-dev)
hip_packages=(libamdhip64-dev)
opencl_header_packages=(opencl-c-headers)
# PoCL runs OpenCL on the CPU, so that any machine has two backends to compare.
opencl_packages=("${opencl_header_packages[@]}" ocl-icd-libopencl1 pocl-opencl-icd)
test_packages=(catch2)
packaging_packages=(debhelper git)
# Without one of these, the cases that need it are skipped.
optional_test_packages=(
  "${packaging_packages[@]}" cmake default-jdk-headless libclblast1 libdlpack-dev
  libjna-java libopenmpi-dev openmpi-bin python3-dev python3-venv qemu-user
)
# From PyPI, for the Python package and its tests.
python_packages=('nanobind>=3,<4' numpy pytest)
# From PyPI, for scripts/release.
wheel_packages=('meson-python>=0.20' 'nanobind>=3,<4')
ci_packages=(
  clang-16 clang-format-16 clang-tidy-16 flake8 libclang-rt-16-dev llvm-16 mypy
  shellcheck
)

# Holds what install_packages has added during this run.
installed_now=()

has_command() {
  command -v "$1" >/dev/null
}

has_header() {
  c++ -E -x c++ - <<<"#if !__has_include(<$1>)"$'\n#error\n#endif' &>/dev/null
}

# A copy from pip, conda or a vendor's installer counts as much as the distribution's.
is_present() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]] ||
    case $1 in
      g++) [[ -n ${CXX:-} ]] || has_command c++ ;;
      ninja-build) has_command ninja ;;
      libfmt-dev) pkg-config --atleast-version=9 fmt 2>/dev/null ;;
      catch2) pkg-config --exists catch2 2>/dev/null ;;
      libxxhash-dev) has_header xxhash.h ;;
      libboost-context-dev) has_header boost/context/fiber.hpp ;;
      libcli11-dev) has_header CLI/CLI.hpp ;;
      nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
      libamdhip64-dev) [[ -d ${ROCM_PATH:-/opt/rocm}/include/hip ]] ;;
      opencl-c-headers) has_header CL/cl.h ;;
      default-jdk-headless) has_command javac ;;
      openmpi-bin) has_command mpirun ;;
      qemu-user) has_command qemu-x86_64 ;;
      libopenmpi-dev) mpicc -E - <<<'#include <mpi.h>' &>/dev/null ;;
      *) has_command "$1" ;;
    esac
}

apt_get() {
  local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::http::Timeout=20
    -o DPkg::Lock::Timeout=120 "$@")
  if ((EUID == 0)); then
    "${command[@]}"
  else
    sudo "${command[@]}"
  fi
}

# Touches neither apt nor the network if all of them are there.
install_packages() {
  local package missing=()
  for package in "$@"; do
    is_present "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ! has_command apt-get || { ((EUID != 0)) && ! has_command sudo; }; then
    echo "Missing, and it takes apt-get and root or sudo to install them: ${missing[*]}" >&2
    return 1
  fi
  echo "Installing with apt-get: ${missing[*]}"
  if ((${#installed_now[@]} == 0)); then
    # One unreachable source fails the update, though the others may have all that is needed.
    apt_get update || true
  fi
  if ! apt_get install --yes --no-install-recommends "${missing[@]}" >/dev/null; then
    echo "Could not install: ${missing[*]}" >&2
    return 1
  fi
  installed_now+=("${missing[@]}")
}

install_optional_packages() {
  install_packages "$@" || echo "Going on without them. What needs them is left out." >&2
}

# make_python_environment FOLDER gives it the python_packages, unless it has them.
make_python_environment() {
  local folder=$1
  mkdir -p "$folder"
  (
    flock 9
    [[ $(cat "$folder/packages" 2>/dev/null) == "${python_packages[*]}" ]] || {
      python3 -m venv "$folder" &&
        "$folder/bin/pip" install --quiet --disable-pip-version-check "${python_packages[@]}" &&
        echo "${python_packages[*]}" >"$folder/packages"
    }
  ) 9>"$folder/lock"
}
