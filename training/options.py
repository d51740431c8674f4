"""The command-line options that training and evaluation share. Every setting is an option."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from TopoLabLib.core.errors import InputError
from TopoLabLib.network.config import NetworkConfig
from training.config import PRESETS, TrainConfig

# Evaluation's rows choose the architecture.
_NOT_OPTIONS = ("network", "architecture", "point_columns", "segment_columns")


def shared_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled cases")
    parser.add_argument("--out", type=Path, required=True, help="a run that is already there is resumed")
    parser.add_argument("--preset", choices=PRESETS)
    parser.add_argument("--scheme", type=Path, help="a JSON file of other classes")
    parser.add_argument("--include-unreviewed", action="store_true", help="also cases not marked done")
    parser.add_argument("--device", help="cpu or cuda; by default cuda where there is one")
    parser.add_argument(
        "--workers", type=int, default=0, help="processes that prepare samples, for each rank"
    )
    settings = parser.add_argument_group("settings", "each overrides the preset; see docs/training.md")
    for field in (*fields(TrainConfig), *fields(NetworkConfig)):
        if field.name not in _NOT_OPTIONS:
            settings.add_argument("--" + field.name.replace("_", "-"), **_parsing(field.type))
    return parser


def _parsing(kind: Any) -> dict[str, Any]:
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if get_origin(kind) is Literal:
        return {"choices": get_args(kind)}
    if get_origin(kind) is tuple:
        return {"type": get_args(kind)[0], "nargs": len(get_args(kind)), "metavar": "N"}
    return {"type": kind, "metavar": "N"}


def configure(base: TrainConfig, arguments: argparse.Namespace) -> TrainConfig:
    def given(settings: Any) -> dict[str, Any]:
        values = {field.name: getattr(arguments, field.name, None) for field in fields(settings)}
        return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items() if v is not None}

    try:
        return replace(base, network=replace(base.network, **given(NetworkConfig)), **given(TrainConfig))
    except ValueError as error:
        raise InputError(str(error)) from error


def exit_on_refusal(main: Callable[[], None]) -> None:
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
