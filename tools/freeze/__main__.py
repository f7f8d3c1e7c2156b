"""Write a release's fixtures into a new folder."""

import argparse
from pathlib import Path

import functorch_lite as fl
from tools.freeze import pickles, plans

parser = argparse.ArgumentParser(prog="python -m tools.freeze", description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
folder.mkdir()  # fixtures are never rewritten
plans.write(folder)
pickles.write(folder)
print(f"{folder} was written by {Path(fl.__file__).parent}")
