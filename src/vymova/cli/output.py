"""What all commands share: results go to standard output, and messages to standard error."""

from __future__ import annotations

import sys

import click


class InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def say(*messages: object) -> None:
    for each in messages:
        print(each, file=sys.stderr)


def status(done: int, failed: int) -> int:
    """0 when all was done, 1 when some inputs failed, and 2 when nothing could be done."""
    return 2 if not done else 1 if failed else 0
