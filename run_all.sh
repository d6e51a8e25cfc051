#!/usr/bin/env bash
# Find or make an environment, then hand over to `python -m compendium`. Try --help.
set -euo pipefail

root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd -P)
venv=$root/.venv
extras=notebooks
case ${1:-} in
    benchmark) extras=notebooks,dask ;;
    test) extras=notebooks,dask,test ;;
esac

# Does this Python have this checkout's sfumato, and every package that the command needs?
is_ready() {
    "$1" -P - "$root" "$extras" 2>/dev/null <<'PYTHON'
import importlib.metadata, importlib.util, pathlib, re, sys, tomllib

root = pathlib.Path(sys.argv[1])
project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
extras = [project["optional-dependencies"][extra] for extra in sys.argv[2].split(",")]
for requirement in sum(extras, project["dependencies"]):
    importlib.metadata.distribution(re.match(r"[\w.-]+", requirement)[0])
ours = (root / "src/sfumato/__init__.py").samefile(importlib.util.find_spec("sfumato").origin)
sys.exit(not ours or pathlib.Path(sys.prefix, "unfinished").exists())
PYTHON
}

# The locked packages have wheels for these versions, and would have to be compiled for any other.
is_supported() {
    "$1" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null
}

find_python() {
    for candidate in python3.13 python3.12 python3.11 python3.14 python3 python; do
        if is_supported "$candidate"; then
            echo "$candidate"
            return
        fi
    done
    echo "sfumato needs Python 3.11 to 3.14 on PATH: install one, or use environment.yml." >&2
    return 1
}

set_up() {
    # An interrupted pip can leave half a package behind, so start again after one.
    if [ -e "$venv/unfinished" ] || ! "$venv/bin/python" -P -c '' 2>/dev/null; then
        python=$(find_python)
        rm -rf "$venv"
        mkdir "$venv"
        touch "$venv/unfinished"
        "$python" -m venv "$venv"
    elif ! is_supported "$venv/bin/python"; then
        echo "sfumato needs Python 3.11 to 3.14, and $venv has another: remove it." >&2
        return 1
    else
        touch "$venv/unfinished"
        "$venv/bin/python" -P -m pip --version >/dev/null 2>&1 || "$venv/bin/python" -Pm ensurepip
    fi
    echo "Setting up $venv. This takes a few minutes, once." >&2
    (cd "$root" && .venv/bin/python -m pip install --quiet --disable-pip-version-check \
        --constraint requirements.lock --editable ".[$extras]") >&2
    cp "$root/requirements.lock" "$venv/"
    rm "$venv/unfinished"
}

case ${1:-} in -h | --help | help) exec cat "$root/src/compendium/help.txt" ;; esac

if is_ready python; then
    exec python -P -m compendium "$@"
fi
if ! is_ready "$venv/bin/python" || ! cmp -s "$root/requirements.lock" "$venv/requirements.lock"; then
    set_up
fi
exec "$venv/bin/python" -P -m compendium "$@"
