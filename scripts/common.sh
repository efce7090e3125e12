# Sourced by the other scripts. Moves to the repository's root, and defines how to install and build.
# shellcheck shell=bash

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." || exit 1

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_install() {
  grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release && { ((EUID == 0)) || command -v sudo >/dev/null; }
}

# Debian would otherwise create and start a system-wide PostgreSQL cluster, which tunefarm does not use.
apt_install() (
  no_cluster=/etc/postgresql-common/createcluster.d/tunefarm.conf
  if [[ " $* " == *" postgresql-15 "* ]]; then
    trap 'as_root rm -f "$no_cluster"' EXIT
    as_root mkdir -p "${no_cluster%/*}"
    echo 'create_main_cluster = false' | as_root tee "$no_cluster" >/dev/null
  fi
  # One unreachable source need not stop the rest; the install says so if it matters.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
)

# Installs those of the named Debian packages that are missing. Where it cannot, it names them and goes on.
install_missing() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if can_install; then
    echo "Installing ${missing[*]}"
    apt_install "${missing[@]}"
  else
    echo "Packages are installed only on Debian 12, as root or through sudo."
    echo "If a step below fails, install what your system has for: ${missing[*]}"
  fi
} >&2

has_own_rocm() {
  compgen -G "${ROCM_PATH:-/opt/rocm}/lib/libamdhip64.so*" >/dev/null
}

# Installs what building and running need, and the packages named.
install_for_build() {
  local packages=(
    g++ cmake make ninja-build ccache pkg-config cppzmq-dev libpqxx-dev libcli11-dev nlohmann-json3-dev
    libtomlplusplus-dev libspdlog-dev libfmt-dev libsqlite3-dev libboost-context-dev libsodium-dev libzstd-dev
    zlib1g-dev libbz2-dev libmd-dev libelf-dev libeigen3-dev libmicrohttpd-dev postgresql-15
  )
  has_own_rocm || packages+=(libamdhip64-5)
  install_missing "${packages[@]}" "$@"
}

install_for_tests() {
  local packages=(catch2 libamdhip64-dev bzip2 sqlite3 libdnnl-dev python3 iproute2 chromium)
  packages+=(ocl-icd-opencl-dev pocl-opencl-icd)
  has_own_rocm || packages+=(hipcc rocm-device-libs)
  install_for_build "${packages[@]}" "$@"
  install_cuda
}

# NVRTC, nvcc and their headers, where the machine has no toolkit. Without micromamba, their tests are skipped.
install_cuda() {
  if [[ -e ${CUDA_PATH:-${CUDA_HOME:-/usr/local/cuda}}/include/cuda.h ]] || ! command -v micromamba >/dev/null; then return; fi
  install_from_conda "$PWD/build/cuda" cuda-version=12.9 cuda-nvrtc cuda-nvcc-impl cuda-cudart-dev
  CUDA_PATH=$PWD/build/cuda/targets/$(uname -m)-linux
  export CUDA_PATH
}

# From version 21, clang-tidy skips the system's headers, which makes it more than twice as fast.
install_for_lint() {
  install_for_tests clang-format-19 clang-22 clang-tidy-22 shellcheck
}

# Makes build/pyenv, the Python that the package is tested and checked with.
install_python() {
  local packages=(numpy numba ml_dtypes pytest ipykernel mypy ruff) stamp=build/pyenv/tunefarm-packages
  if command -v micromamba >/dev/null; then
    install_from_conda "$PWD/build/pyenv" python=3.12 "${packages[@]}"
  elif [[ ! -e $stamp || $(<"$stamp") != "${packages[*]}" ]]; then
    install_missing python3-venv
    python3 -m venv --clear build/pyenv
    build/pyenv/bin/pip install --quiet "${packages[@]}" >&2
    echo "${packages[*]}" >"$stamp"
  fi
}

# usage: install_from_conda FOLDER PACKAGE...
install_from_conda() {
  local folder=$1 stamp=$1/tunefarm-packages
  shift
  [[ ! -e $stamp || $(<"$stamp") != "$*" ]] || return 0
  rm -rf "$folder"
  micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@" >&2
  echo "$*" >"$stamp"
}

# Makes the environments of tests/triton: two versions of Triton that tunefarm drives, and one that it refuses. Triton's
# interpreter fails with NumPy 2.4. Without micromamba, those tests are skipped.
install_triton() {
  command -v micromamba >/dev/null || return 0
  local common=(python=3.11 'pytorch=*=cpu_generic*' 'numpy<2.4' pytest)
  install_from_conda "$PWD/build/triton/new" "${common[@]}" triton=3.6
  install_from_conda "$PWD/build/triton/old" "${common[@]}" triton=3.3.0 lld
  install_from_conda "$PWD/build/triton/refused" python=3.11 triton=3.1
}

# Runs a command, and says how long it took.
timed() {
  local TIMEFORMAT="== $* took %0R s, and %0U s + %0S s of CPU time"
  time "$@"
}

configure() {
  cmake --preset release --log-level=WARNING ${TUNEFARM_WERROR:+"-DTUNEFARM_WERROR=$TUNEFARM_WERROR"} "$@" >&2
}

build() {
  cmake --build --preset release --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" >&2
}

build_tests() {
  configure -DTUNEFARM_TESTS=ON
  build all tests benchmarks
}

# Runs ctest with these arguments. Many tests mostly wait, so there are two for each core, but no more than the shared
# PostgreSQL has connections for.
run_tests() {
  local at_once=$((2 * $(nproc)))
  tests/support/with-shared-services ctest --parallel "${CTEST_PARALLEL_LEVEL:-$((at_once < 12 ? at_once : 12))}" "$@"
}
