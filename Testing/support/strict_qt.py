"""A stand-in for Slicer's `qt` module: real Qt from PySide6, less whatever PythonQt would refuse.

Where the two bindings differ, both spellings are refused, so code that passes here means the same in each.
"""

import enum
import functools
import inspect
import os
import types

from PySide6 import QtCore, QtGui, QtWidgets

# A class goes in here once it is known to be in Qt 5.15, which Slicer ships, and wrapped by PythonQt.
CLASSES = """
    QAbstractItemView QCheckBox QColor QComboBox QFileDialog QFont QFormLayout QGridLayout QGroupBox
    QHBoxLayout QHeaderView QIcon QLabel QLineEdit QListWidget QListWidgetItem QMenu QPalette
    QPixmap QProcess QProgressBar QPushButton QShortcut QSize QSizePolicy QSlider QTabWidget QTableWidget
    QEvent QFrame QScrollArea QStackedWidget QTableWidgetItem QTimer QToolButton QVBoxLayout QWidget Qt
"""


def _is_qt(value):
    return type(value).__module__.startswith("PySide6") and not isinstance(value, enum.Enum)


def _wrap(value):
    if isinstance(value, list):
        return tuple(map(_wrap, value))
    return StrictObject(value) if _is_qt(value) else value


def raw(value):
    """The PySide6 object behind a strict one, for tests to click on."""
    if isinstance(value, list | tuple):
        return [raw(item) for item in value]
    if type(value).__module__ == "numpy" or isinstance(value, os.PathLike):
        raise ValueError(f"PythonQt does not convert a {type(value).__name__}")
    return object.__getattribute__(value, "_target") if isinstance(value, StrictObject) else value


def _call(function, *args, **keywords):
    if keywords:
        raise ValueError(f"PythonQt takes no keyword arguments: {', '.join(keywords)}")
    return _wrap(function(*map(raw, args)))


def _set_text(function, text):
    if not isinstance(text, str):
        raise TypeError(f"PythonQt would show {text!r} as text")
    function(text)


class StrictSignal:
    def __init__(self, signal, most_arguments=None):
        self._signal, self._most = signal, most_arguments

    def connect(self, slot):
        if isinstance(slot, functools.partial):
            raise TypeError("PythonQt passes a partial all of the signal's arguments")
        parameters = inspect.signature(slot).parameters.values()
        if any(parameter.default is not parameter.empty for parameter in parameters):
            raise TypeError("the signal's arguments would overwrite this slot's defaults")
        takes_all = any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters)
        count = None if takes_all else len(parameters)
        self._signal.connect(lambda *args: slot(*map(_wrap, args[: self._most][:count])))


class StrictObject:
    def __init__(self, target):
        object.__setattr__(self, "_target", target)

    def __getattr__(self, name):
        target = raw(self)
        if isinstance(target, QtCore.QObject) and target.metaObject().indexOfProperty(name) >= 0:
            raise AttributeError(f"{name} is a value in PythonQt and a method in PySide6: use property()")
        if name == "setStyleSheet":
            raise AttributeError("a widget with a style sheet keeps its colours when dark mode is chosen")
        if name in ("stateChanged", "connect", "exec"):
            raise AttributeError(f"{name} differs between PythonQt and PySide6")
        if name == "findChildren":  # PythonQt takes the class by its name
            return lambda kind: _wrap(target.findChildren(getattr(QtWidgets, kind)))
        member = getattr(target, name)
        if isinstance(member, QtCore.SignalInstance):
            # PythonQt's QProcess.finished passes the exit code alone.
            return StrictSignal(member, 1 if name == "finished" else None)
        if name in ("setText", "setToolTip", "setPlaceholderText"):
            return functools.partial(_set_text, member)
        return functools.partial(_call, member)

    def __setattr__(self, name, value):
        raise AttributeError(f"{name} cannot be assigned: call its setter, or keep state in a plain object")


class StrictClass:
    def __init__(self, target):
        self._target = target

    def __call__(self, *args, **keywords):
        return _call(self._target, *args, **keywords)

    def __getattr__(self, name):
        member = getattr(self._target, name)
        if isinstance(member, type):
            raise AttributeError(f"PythonQt has the values of {name} directly on the class")
        return member if isinstance(member, enum.Enum) else functools.partial(_call, member)


class Subclassed(QtCore.QObject):
    """`qt.QObject` as the base of an event filter."""

    def __init__(self, parent):
        super().__init__(raw(parent))

    def __init_subclass__(cls):
        own = cls.eventFilter
        cls.eventFilter = lambda self, widget, event: own(self, _wrap(widget), _wrap(event))


def _key_sequence(keys):
    if "Num+" in keys:
        raise ValueError("a real keypad fires the plain key's shortcut, whatever shortcut it has of its own")
    return QtGui.QKeySequence(keys)


def build_module():
    module = types.ModuleType("qt")
    for name in CLASSES.split():
        home = next(home for home in (QtWidgets, QtGui, QtCore) if hasattr(home, name))
        setattr(module, name, StrictClass(getattr(home, name)))
    module.QObject, module.QKeySequence = Subclassed, StrictClass(_key_sequence)
    return module
