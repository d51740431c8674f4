"""Whatever uses these helpers draws without a screen."""

import os
import sys

from support import slicer_i18n

sys.modules["slicer.i18n"] = slicer_i18n
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
