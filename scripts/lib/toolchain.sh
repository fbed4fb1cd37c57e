# shellcheck shell=bash
# A compiler from conda-forge whose programs run on old systems, and a machine file for Meson.
# shellcheck disable=SC2034  # The script that sources this file uses what it sets.

glibc=2.28
declare -A conda_names=([x86_64]=linux-64 [aarch64]=linux-aarch64)
declare -A debian_names=([x86_64]=amd64 [aarch64]=arm64)

# conda_environment FOLDER ARGUMENT... creates it, unless it was made with the same arguments.
conda_environment() {
  local folder=$1
  shift
  [[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]] || return 0
  if ! has_command micromamba; then
    echo "This takes micromamba, which is not on the PATH." >&2
    return 1
  fi
  micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
  echo "$*" >"$folder/packages"
}

# The rest of /usr/include is of a newer glibc, and must stay out of sight.
link_headers() {
  local folder=$1 name
  for name in boost CL CLI catch2 dlpack fmt hip nlohmann xxhash.h; do
    if [[ -e /usr/include/$name ]]; then
      ln -sfn "/usr/include/$name" "$folder/$name"
    fi
  done
}

# Only its assembly is linked, which calls nothing new. conda-forge has no static one. apt gets
# lists of its own here, so that the machine need not be set up for another architecture.
add_boost_context() {
  local folder=$1 arch=$2 file=usr/lib/$2-linux-gnu/libboost_context.a root_with_it=
  [[ ! -f $folder/libboost_context.a ]] || return 0
  if [[ ! -f /$file ]]; then
    root_with_it=$(mktemp -d)
    local package apt=(apt-get -qq -o "APT::Architectures=${debian_names[$arch]}"
      -o "Dir::State::lists=$root_with_it" -o "Dir::Cache=$root_with_it" -o APT::Sandbox::User=)
    package=$(dpkg-query --show --showformat='${Depends}' libboost-context-dev)
    "${apt[@]}" update
    (cd "$root_with_it" && "${apt[@]}" download "$package:${debian_names[$arch]}")
    dpkg-deb --extract "$root_with_it"/*.deb "$root_with_it"
  fi
  cp "$root_with_it/$file" "$folder/"
  rm -rf "$root_with_it"
}

# make_toolchain FOLDER ARCH sets `toolchain`, the start of its programs' paths, and `machine_file`,
# Meson's options. It puts Meson and the other tools on the PATH.
make_toolchain() {
  local tools=$1/tools home=$1/$2 arch=$2 target=${conda_names[$2]}
  conda_environment "$tools" auditwheel jq meson ninja patchelf wheel
  conda_environment "$home/compiler" "gxx_impl_$target=14" "sysroot_$target=$glibc"
  PATH=$tools/bin:$PATH
  toolchain=$home/compiler/bin/$arch-conda-linux-gnu
  sysroot=$(realpath "$("$toolchain-gcc" -print-sysroot)")
  # All that it adds to the built-in ones is a run path into this folder.
  rm -f "$home"/compiler/lib/gcc/*/*/specs
  link_headers "$sysroot/usr/include"
  add_boost_context "$sysroot/usr/lib" "$arch"

  # The libstdc++ of those systems is too old for C++20, so each binary has a hidden copy of what it
  # uses. That is safe, as only C passes between them.
  cat >"$home/machine.ini" <<EOF
[binaries]
c = '$toolchain-gcc'
cpp = '$toolchain-g++'
ar = '$toolchain-ar'
strip = '$toolchain-strip'
pkg-config = 'pkg-config'

[built-in options]
cpp_link_args = ['-static-libstdc++', '-Wl,--exclude-libs,libstdc++.a,--gc-sections']
EOF
  machine_file=(--native-file "$home/machine.ini")
  if [[ $arch != "$(uname -m)" ]]; then
    cat >>"$home/machine.ini" <<EOF

[properties]
# See with_emulator.
needs_exe_wrapper = false
skip_sanity_check = true

[host_machine]
system = 'linux'
cpu_family = '$arch'
cpu = '$arch'
endian = 'little'
EOF
    machine_file=(--cross-file "$home/machine.ini")
  fi
}

# with_emulator FOLDER ARCH COMMAND... runs it where that architecture's programs start like any
# other, which they must since they start each other. The rule for that ends with the command's own
# namespace, and takes Linux 6.7.
with_emulator() {
  local emulator=$1/$2/emulator arch=$2
  shift 2
  if [[ $arch == "$(uname -m)" ]]; then
    "$@"
    return
  fi
  if [[ $arch != aarch64 ]]; then
    echo "Only aarch64 is emulated. Run the tests for $arch on such a machine." >&2
    return 1
  fi
  conda_environment "$emulator" 'qemu-execve-aarch64>=10' || return
  cp "$("$toolchain-gcc" -print-file-name=libgcc_s.so.1)" "$sysroot/lib64/"
  local rule=":aarch64:M:18:\xb7\x00::$emulator/bin/qemu-execve-aarch64:"
  # shellcheck disable=SC2016  # The inner shell expands these.
  TEST_EMULATED=1 QEMU_LD_PREFIX=$sysroot unshare --user --map-root-user --mount sh -ec '
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    printf %s "$0" >/proc/sys/fs/binfmt_misc/register
    exec "$@"' "$rule" "$@"
}
