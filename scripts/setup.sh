# Sourced by scripts/run and scripts/test: a virtual environment, and the system packages that are missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=$root/.venv/bin/python
lavapipe=${RAYWALK_LAVAPIPE:-$root/.venv/lavapipe}

test_packages=(xvfb xdotool openbox vulkan-validationlayers glslang-tools binutils)
platform_packages=(wine wine64 weston chromium chromium-driver) # Chromium has SwiftShader

say() { echo "raywalk: $*" >&2; }

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

is_installed() { [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]; }

# On Debian and Ubuntu, installs those of the given packages that are missing. Elsewhere it does nothing.
install_missing() {
    has_apt || return 0
    local package missing=() as_root=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2 || true # one dead source need not stop the install
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2 && return 0
    say "that failed. As root, run: apt-get install ${missing[*]}"
    return 1
}

wanted_python=$(<"$root/.python-version")

is_recent() { "$1" -c "import sys; sys.exit(sys.version_info < (${wanted_python/./, }))" 2>/dev/null; }

find_python() {
    local name
    for name in ${PYTHON:-python$wanted_python python3 python}; do
        is_recent "$name" && echo "$name" && return 0
    done
    say "Python $wanted_python is needed; if you have it, name it in PYTHON"
    return 1
}

# Makes .venv hold requirements/$1.txt.
prepare_environment() {
    local pins=$root/requirements/$1.txt installed=$root/.venv/$1.txt base
    is_recent "$python" && cmp -s "$pins" "$installed" && return 0
    if ! is_recent "$python" || ! "$python" -m pip --version >/dev/null 2>&1; then
        base=$(find_python)
        "$base" -c 'import ensurepip' 2>/dev/null ||
            install_missing "$("$base" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
        say "making a virtual environment in $root/.venv"
        "$base" -m venv --clear "$root/.venv"
    fi
    say "installing the Python packages in requirements/$1.txt"
    "$python" -m pip install --quiet --disable-pip-version-check --requirement "$pins" >&2
    cp "$pins" "$installed"
}

prepare_vulkan() {
    install_missing libvulkan1
    if has_apt && ! is_installed mesa-vulkan-drivers && ! "$python" "$root/main.py" info >/dev/null 2>&1; then
        say "there is no Vulkan device; Mesa's drivers include one that runs on the CPU"
        install_missing mesa-vulkan-drivers
    fi
}

# SDFs and a material's own GLSL need one. It is tried for once, and all else works without it.
prepare_compiler() {
    local tried=$root/.venv/compiler-tried
    [[ -e $tried ]] && return 0
    (cd "$root" && "$python" -c 'from engine.core.glsl import find_compiler; raise SystemExit(not find_compiler())') ||
        { has_apt && install_missing glslang-tools; } ||
        "$python" -m pip install --quiet --disable-pip-version-check "$(grep -o '^slangpy==[^ ]*' "$root/requirements/test.txt")" >&2 ||
        say "there is no GLSL compiler, so SDFs and materials' own GLSL will not work"
    touch "$tried"
}

need_micromamba() {
    command -v micromamba >/dev/null || { say "this needs micromamba, to install from conda-forge" && return 1; }
}

# conda-forge's Mesa is new enough for ray queries.
prepare_lavapipe() {
    [[ -f $lavapipe/share/vulkan/icd.d/lvp_icd.$(uname -m).json ]] && return 0
    need_micromamba &&
        micromamba create --yes --quiet --prefix "$lavapipe" --channel conda-forge mesa-lavapipe vulkan-validation-layers
}
