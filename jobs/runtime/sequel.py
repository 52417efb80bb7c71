"""What follows a switch of the snapshot in this process: the embedded gallery's rebuild."""

import threading
from collections.abc import Callable


class Sequel:
    """Stays owed until it has run without an error."""

    def __init__(self, call: Callable[[], None] | None) -> None:
        self._call = call
        self._turn = threading.Lock()
        # The last process may have died between a switch and its sequel.
        self._is_owed = True

    def watch(self, write: Callable[[], bool]) -> None:
        """Run `write`, which says whether it switched. One that raises may have done so."""
        with self._turn:
            was_owed, self._is_owed = self._is_owed, True
            self._is_owed = write() or was_owed

    def catch_up(self) -> None:
        """Return once the sequel has seen every switch so far."""
        if self._call is None:
            return
        with self._turn:
            if self._is_owed:
                self._call()
                self._is_owed = False
