"""What the panel has to tell the user, and the one place where a refusal becomes a message."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from TopoLabLib.core.errors import InputError
from TopoLabSlicerLib.selection import Selection


class Status:
    def __init__(self) -> None:
        self.message = ""
        self.is_error = False
        self.on_click: Callable[[Selection], None] | None = None  # while the message asks for a click
        self.stage = ""  # of the job under way; empty if there is none
        self.changed: Callable[[], None] = lambda: None

    @property
    def busy(self) -> bool:
        return bool(self.stage)

    def tell(self, message: str, on_click: Callable[[Selection], None] | None = None) -> None:
        self.message, self.is_error, self.on_click = message, False, on_click

    def refuse(self, message: str) -> None:
        self.message, self.is_error, self.on_click = message, True, None

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Around all that an event sets off. The panel is brought up to date afterwards."""
        try:
            yield
        except InputError as error:
            self.refuse(str(error))
        except Exception as error:
            self.refuse(f"TopoLab failed ({type(error).__name__}). View > Error Log has the details.")
            raise
        finally:
            self.changed()
