#!/usr/bin/env bash
# Install the package as a user would, outside the checkout, and run a lone copy of the demo.
# Usage: check_install.sh PYTHON URL [a pattern for what show_config must say of the native kernels]
set -euo pipefail
python=$1 url=$2 kernels=${3:-baseline|avx}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$(dirname "$0")/../examples/digits.py" "$folder"
"$python" -m venv "$folder/env"
cd "$folder"
unset PYTHONPATH

env/bin/pip install --quiet --no-compile "$url"
env/bin/python - <<'END'
from importlib.resources import files
from importlib.util import find_spec

import functorch_lite as fl

assert fl.grad(fl.sin)(fl.tensor(0.0)) == 1
assert all((files(fl) / name).is_file() for name in ["py.typed", "__init__.pyi"])
assert not find_spec("torch") and not find_spec("matplotlib")
END
env/bin/python -c "import functorch_lite as fl; fl.show_config()" | grep -E "kernels: ($kernels)"

# The name now stands for the installed copy. Older pips cannot join extras to a git+file URL.
env/bin/pip install --quiet --no-compile "functorch-lite[examples]"
TQDM_DISABLE=1 env/bin/python digits.py >output
env/bin/python - "$url" <<'END'
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

last = Path("output").read_text().splitlines()[-1]
print(f"Python {sys.version.split()[0]}, JAX {version('jax')}, {sys.argv[1]}: {last}")
assert float(last.removeprefix("test accuracy: ")) >= 0.97
assert not find_spec("torch")
END
