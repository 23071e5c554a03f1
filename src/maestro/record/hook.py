"""Turning automatic capture on and off. This imports no SDK: each is patched as it is loaded."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_SEAMS = ("openai._base_client", "anthropic._base_client")


class _Finder:
    """Patches an SDK's client module right after it has run."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _SEAMS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                _patch(module)

            spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


_finder = _Finder()


def _patch(module: ModuleType) -> None:
    try:
        from maestro.record import sdk

        sdk.patch(module)
    except Exception as error:
        import logging

        logging.getLogger("maestro").warning("Maestro cannot record %s: %r", module.__name__, error)


def instrument() -> None:
    """Record every call made through the ``openai`` and ``anthropic`` SDKs from now on.

    It covers chat completions, responses and messages: sync, async and streamed. It may be called
    more than once, before or after the SDKs are imported, and with neither installed.
    """
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    for name in _SEAMS:
        if name in sys.modules:
            _patch(sys.modules[name])


def uninstrument() -> None:
    """Stop recording the SDKs, and put them back as they were."""
    if _finder in sys.meta_path:
        sys.meta_path.remove(_finder)
    if sdk := sys.modules.get("maestro.record.sdk"):
        sdk.restore()
