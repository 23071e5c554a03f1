"""The exceptions that Maestro raises."""


class MaestroError(Exception):
    """A failure whose message names the cause and the remedy in one line."""


class UsageError(MaestroError, ValueError):
    """An argument that cannot be understood."""


class TargetError(MaestroError, LookupError):
    """A target that names no recorded work, or more than one piece of it."""


class ConfigError(MaestroError, ValueError):
    """A configuration file that cannot be used."""


class BreadcrumbError(MaestroError, ValueError):
    """A breadcrumb file that is damaged."""


class BundleError(MaestroError, ValueError):
    """A bundle that is damaged, unsafe or too large."""


class MissingExtraError(MaestroError):
    """A feature whose optional dependencies are not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the [{extra}] extra: in Maestro's source folder, "
            f"run pip install '.[{extra}]'"
        )
