"""One target under libFuzzer, or on one saved input: python -m lab.fuzz.harness TARGET FOLDER_OR_FILE [FLAG ...]"""

import sys
import warnings

import atheris

if __name__ == "__main__":
    with atheris.instrument_imports(include=["lanwarden"]):
        from lab.fuzz.targets import TARGETS

    warnings.simplefilter("error", RuntimeWarning)  # numpy's overflows and NaNs
    atheris.Setup([sys.argv[0], *sys.argv[2:]], TARGETS[sys.argv[1]])
    atheris.Fuzz()
