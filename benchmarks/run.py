"""Time sfumato beside its peers, in one run. A whole run at seed 0 rewrites docs/speed.md."""

import argparse
import os
import subprocess
import sys
import warnings
from importlib import import_module, invalidate_caches
from pathlib import Path

import pandas as pd
from measure import Tables
from report import describe, publish, summarise

HERE = Path(__file__).resolve().parent
PEERS = HERE.parent / "build" / f"peers-{sys.implementation.cache_tag}"
SUITES = {
    "passes": "numbers",
    "fits": "numbers",
    "modes": "categories",
    "prototypes": "categories",
    "mixtures": "mixtures",
    "interfaces": "interfaces",
    "command": "command",
    "growth": "scale",
    "memory": "scale",
    "dask": "scale",
}


def install_peers() -> None:
    """Into a folder of their own, so that the environment stays as it was."""
    wanted, installed = (HERE / "peers.txt").read_text(), PEERS / "peers.txt"
    if not installed.exists() or installed.read_text() != wanted:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target", PEERS]
        pip += ["--no-warn-conflicts"]
        subprocess.run([*pip, "--no-deps", "--requirement", HERE / "peers.txt"], check=True)
        subprocess.run([*pip, "pydantic>=2.6,<3"], check=True)
        installed.write_text(wanted)
    sys.path.append(str(PEERS))
    invalidate_caches()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--seed", type=int, default=0, help="other data, in other shapes")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is called {unknown.pop()}; choose from {', '.join(SUITES)}")
    install_peers()
    warnings.simplefilter("ignore")
    os.environ["TQDM_DISABLE"] = "1"

    results = []
    for name in arguments.suites or SUITES:
        suite = getattr(import_module(f"suite_{SUITES[name]}"), name)
        results.append(pd.DataFrame(suite(Tables(arguments.seed))).assign(suite=name))
        print(describe(summarise(results[-1])), end="\n\n", flush=True)
    if not arguments.suites and not arguments.seed:
        publish(pd.concat(results))


if __name__ == "__main__":
    main()
