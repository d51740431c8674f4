"""A stand-in for `slicer.i18n`, which slicer-core lacks. A test may set another language."""

import re


def translate(context, text):
    return text


def tr(text):
    assert isinstance(text, str) and not re.search(r"\{\d*\}", text), "placeholders need names"
    return translate("", text)
