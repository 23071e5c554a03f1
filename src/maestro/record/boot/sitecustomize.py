"""Instruments a Python program that ``maestro run`` started. Python imports this by its name.

It may be run by any Python, with or without Maestro installed, and must never stop the program.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder

_HERE = os.path.dirname(os.path.abspath(__file__))
_LENT = ("maestro", "msgspec", "re2", "genai_prices")


class _Lender:
    """As a last resort, finds the recorder's own packages where ``maestro run`` has them."""

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> "ModuleSpec | None":
        folders = os.environ.get("MAESTRO_PACKAGES", "").split(os.pathsep)
        return PathFinder.find_spec(name, folders) if name in _LENT else None


def _boot() -> None:
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
    this = sys.modules.pop(__name__)
    try:
        import_module("sitecustomize")  # the one that this file hides
    except ImportError:
        sys.modules[__name__] = this
    finally:
        sys.meta_path.append(_Lender())
        try:
            import_module("maestro.record.hook").instrument()
        except Exception as error:
            sys.stderr.write(f"Maestro cannot record this Python ({error!r})\n")


if __name__ == "sitecustomize":
    _boot()
