"""The `protostudy` command. Each subcommand is the `python -m` form of the same module.

It stands in the topmost package, since it reaches all the others.
"""

import argparse
import runpy
import sys

# By subcommand: its module, and what it does.
SUBCOMMANDS = {
    "run": ("study.run", "run, resume or extend a study; without arguments, a demo"),
    "export": ("study.export", "write a table, a figure, the report or a model as a file"),
    "predict": ("study.predict", "classify new rows with a study's model"),
    "dashboard": ("dashboards", "show studies in the browser; with --allow-run, start them there too"),
}


def main() -> None:
    """Hand the arguments on to the subcommand that the first one names."""
    parser = argparse.ArgumentParser(
        "protostudy",
        description="Find a classifier for your data, and learn how far its score and its explanations hold.",
        epilog="protostudy COMMAND --help says more.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, meaning) in SUBCOMMANDS.items():
        commands.add_parser(name, help=meaning, add_help=False)
    command = parser.parse_args(sys.argv[1:2]).command

    module, _ = SUBCOMMANDS[command]
    sys.argv = [f"protostudy {command}", *sys.argv[2:]]
    sys.path.insert(0, "")  # as `python -m` does, so that a model of the user's own is found in the working folder
    runpy.run_module(module, run_name="__main__")
