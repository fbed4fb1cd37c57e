# shellcheck shell=bash
# Where the scripts build, and how they configure it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=$(realpath --canonicalize-missing -- "${BUILD_DIR:-$root/build}")

# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"

# NVIDIA's installers leave the toolkit off the PATH.
if ! has_command nvcc && [[ -x ${CUDA_PATH:-/usr/local/cuda}/bin/nvcc ]]; then
  PATH=$PATH:${CUDA_PATH:-/usr/local/cuda}/bin
fi

# configure OPTION... sets the build folder up. One that exists keeps its other options.
configure() {
  if [[ ! -f $build/build.ninja ]]; then
    # A unity build takes a fraction of the time, and tests come in with scripts/test.
    meson setup "$build" "$root" -Dunity=on -Dunity_size=24 -Dtests=false -Dbenchmarks=false "$@"
  elif [[ " ${installed_now[*]} " =~ \ (${hip_packages[0]}|${opencl_header_packages[0]})\  ]]; then
    # Meson remembers that a header was absent.
    meson setup --wipe "$build" "$root" "$@"
  elif ((${#installed_now[@]} > 0)); then
    meson setup --reconfigure "$build" "$root" "$@"
  elif (($# > 0)); then
    ninja -C "$build" build.ninja >/dev/null # So that it knows an option that is new.
    meson configure "$build" "$@"
  fi
}

# Prints the option that builds the Python package too, if its tools can be had.
python_option() {
  if make_python_environment "$root/build-python" >&2; then
    echo "-Dpython=$root/build-python/bin/python"
  else
    echo "Going on without the Python package, as its tools could not be installed." >&2
    echo -Dpython=
  fi
}

# A script's help is the comment at its top.
show_help_if_asked() {
  if [[ ${1:-} == -h || ${1:-} == --help ]]; then
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
    exit 0
  fi
}
