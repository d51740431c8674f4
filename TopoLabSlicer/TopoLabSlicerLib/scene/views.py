"""Points the slice views and the 3D camera at the arteries."""

import numpy as np

from TopoLabLib.core.orientation import C_ARM_VIEWS, CArm
from TopoLabSlicerLib.scene.nodes import Node, nodes_of_class, to_ras

CTA_WINDOW, CTA_LEVEL = 800, 250
SEE_THROUGH = 0.2
MARGIN = 1.04
MAX_TILT = np.radians(60)


def look_from(scene: Node, angle: str, points: np.ndarray, aspect: float = 1.0) -> None:
    """See the points from the detector's side."""
    _aim_camera(scene, C_ARM_VIEWS[angle], points, aspect)


def turn_to(scene: Node, point: np.ndarray, points: np.ndarray, aspect: float) -> None:
    """See the heart from the side on which the point lies, so that nothing is in front of it."""
    left, back, up = point - (points.min(axis=0) + points.max(axis=0)) / 2
    tilt = np.clip(np.arctan2(up, np.hypot(left, back)), -MAX_TILT, MAX_TILT)
    _aim_camera(scene, CArm(*np.degrees([np.arctan2(left, -back), tilt])), points, aspect)


def _aim_camera(scene: Node, view: CArm, points: np.ndarray, aspect: float) -> None:
    """The points fill a view whose width is `aspect` times its height, with the head up."""
    towards_viewer = to_ras(view.to_detector)
    ras = to_ras(points)
    centre = (ras.min(axis=0) + ras.max(axis=0)) / 2
    radius = max(float(np.linalg.norm(ras - centre, axis=1).max()), 10.0) * MARGIN / min(aspect, 1)
    for node in nodes_of_class(scene, "vtkMRMLCameraNode"):
        camera = node.GetCamera()
        camera.SetFocalPoint(*centre)
        camera.SetPosition(
            *(centre + towards_viewer * radius / np.sin(np.radians(camera.GetViewAngle() / 2)))
        )
        camera.SetViewUp(0, 0, 1)
        camera.OrthogonalizeViewUp()
        camera.SetParallelScale(radius)
        node.ResetClippingRange()


def is_anatomical(view: Node) -> bool:
    """A slice view of another group, such as the straightened vessel's, does not show patient space."""
    return not view.IsA("vtkMRMLSliceNode") or view.GetViewGroup() == 0


def centre_slices(scene: Node, point: np.ndarray) -> None:
    for node in filter(is_anatomical, nodes_of_class(scene, "vtkMRMLSliceNode")):
        node.JumpSliceByCentering(*to_ras(point))


def show_ct(scene: Node, ct: Node | None) -> None:
    """None clears the background, where another patient's CT might be left."""
    if ct is not None:
        ct.CreateDefaultDisplayNodes()
        if (display := ct.GetDisplayNode()).GetAutoWindowLevel():  # else somebody has chosen a window
            display.SetAutoWindowLevel(False)
            display.SetWindowLevel(CTA_WINDOW, CTA_LEVEL)
    names = {
        node.GetLayoutName() for node in nodes_of_class(scene, "vtkMRMLSliceNode") if is_anatomical(node)
    }
    for layers in nodes_of_class(scene, "vtkMRMLSliceCompositeNode"):
        if layers.GetLayoutName() in names:
            layers.SetBackgroundVolumeID(ct and ct.GetID())


def make_see_through(source: Node) -> None:
    """An opaque surface would hide the curves, and a filled outline the lumen."""
    display = source.GetDisplayNode()
    if display is not None and source.IsA("vtkMRMLSegmentationNode"):
        display.SetOpacity3D(min(display.GetOpacity3D(), SEE_THROUGH))
        display.SetOpacity2DFill(min(display.GetOpacity2DFill(), SEE_THROUGH))
