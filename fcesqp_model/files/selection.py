"""Choosing members by name or by shell pattern."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..ensemble.layout import owner_of
from ..errors import InputError

Patterns = str | Iterable[str] | None
Names = Sequence[str]  # all the names that one column, array or file answers to


@dataclass(frozen=True)
class Selection:
    """The user's ``members`` and ``ignore``. With no ``members``, everything is wanted."""

    members: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    @classmethod
    def of(cls, members: Patterns, ignore: Patterns) -> "Selection":
        selection = cls(_as_tuple(members), _as_tuple(ignore))
        if members is not None and not selection.members:
            raise InputError("members is empty: give a name or a pattern, or None for all")
        return selection

    def picks(self, names: Names) -> bool:
        return _matches(self.members, names)

    def ignores(self, names: Names) -> bool:
        return _matches(self.ignore, names)

    def rules_on(self, name: str) -> bool:
        """Whether the user has said what a column is, by naming it as a member or ignoring it."""
        return name in self.members or self.ignores([name])

    def choose(self, entries: Sequence[Names], file: Names = ()) -> list[int]:
        """The positions of a file's entries to keep.

        Those are the entries that are picked or, if none is but the ``file`` is, all of them.
        """
        picked = [j for j, names in enumerate(entries) if self.picks(names)]
        if not picked and (not self.members or self.picks(file)):
            picked = list(range(len(entries)))
        return [j for j in picked if not self.ignores(entries[j])]

    def check_used(self, entries: Collection[Names]) -> None:
        """Refuse a pattern that matches nothing, since it is probably mistyped."""
        for pattern in (*self.members, *self.ignore):
            if not any(_matches([pattern], names) for names in entries):
                known = list(dict.fromkeys(names[0] for names in entries if names))
                listed = ", ".join(known[:12]) + ", ..." * (len(known) > 12)
                hint = "; give each name in an option of its own" * ("," in pattern)
                raise InputError(
                    f"no input file has a column {pattern!r}, or a member that matches it; "
                    f"the names are {listed}{hint}"
                )


AS_TEXT = Selection(ignore=("*",))  # no column is checked, converted or taken for ids


def column_names(name: str) -> Names:
    """A column ``member:cluster`` answers to its member's name too."""
    member = owner_of(name)
    return [member, name] if member else [name]


def _as_tuple(patterns: Patterns) -> tuple[str, ...]:
    if patterns is None:
        return ()
    return tuple(map(str, [patterns] if isinstance(patterns, str | int) else patterns))


def _matches(patterns: Iterable[str], names: Names) -> bool:
    # A name such as "km[3]" is no pattern for itself.
    return any(name == p or fnmatchcase(name, p) for p in patterns for name in names)
