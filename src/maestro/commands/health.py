"""``maestro doctor``, ``prices`` and ``completion``."""

import sys
from argparse import Namespace

from maestro import pricing
from maestro.commands import common, parser
from maestro.errors import UsageError
from maestro.render import health
from maestro.reports.doctor import doctor
from maestro.reports.prices import prices


def handle_doctor(args: Namespace) -> None:
    """Show what was found and what was not understood."""
    common.show(args, common.ask(args, lambda s: common.hint_if_empty(s, doctor(s))), health.doctor)


def handle_prices(args: Namespace) -> None:
    """Show the rates in use, after fetching new ones if asked to."""
    models = args.models
    if models[:1] == ["update"]:
        models = models[1:]
        print(f"Saved the newest prices in {pricing.update(args.url)}", file=sys.stderr)
    elif args.url:
        raise UsageError("--url goes with maestro prices update")
    common.show(args, common.ask(args, lambda space: prices(space, models)), health.prices)


def handle_completion(args: Namespace) -> None:
    """Print the script with which a shell completes commands and flags."""
    import shtab

    print(shtab.complete(parser.build(), args.shell))
