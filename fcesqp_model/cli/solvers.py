"""List the solvers that are usable here, and how to get the rest."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command takes none."""


def run(args: argparse.Namespace) -> int:
    from ..solving.registry import available_solvers

    table = available_solvers()
    width = max(map(len, table.index))
    for name, usable, version, remedy in table.itertuples():
        state = "usable" if usable else "not usable"
        print(f"{name:{width}}  {state:10}  {version if usable else remedy}")
    return 0
