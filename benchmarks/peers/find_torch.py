"""Prints the folder and version of the installed PyTorch, which takes seconds to import."""

import importlib.metadata
import importlib.util
import sys


def main() -> int:
    spec = importlib.util.find_spec("torch")
    if spec is None or not spec.submodule_search_locations:
        return 1
    print(spec.submodule_search_locations[0])
    print(importlib.metadata.version("torch"))
    return 0


if __name__ == "__main__":
    sys.exit(main())
