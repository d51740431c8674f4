"""A real MRML scene with a rendered 3D view that can be clicked, as the app would set it up."""

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

LOGICS = {
    "Colors": slicer.vtkSlicerColorLogic,
    "Markups": slicer.vtkSlicerMarkupsLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
    "Volumes": slicer.vtkSlicerVolumesLogic,
}
MANAGERS = ("Camera%s", "View%s", "Model%s", "Markups%s", "Segmentations%s3D", "ColorLegend%s")


@vtk.calldata_type(vtk.VTK_OBJECT)
def _remove_hierarchy_item(scene, _event, node):
    """The app's hierarchy plugins do this. Without it, removing a folder never returns."""
    if not scene.IsClosing() and not node.IsA("vtkMRMLSubjectHierarchyNode"):
        hierarchy = scene.GetSubjectHierarchyNode()
        if item := hierarchy.GetItemByDataNode(node):
            hierarchy.RemoveItem(item, False, False)


class World:
    """The scene, its logics, three slice views without windows, and one 3D view."""

    def __init__(self, scratch, size=(640, 520)):
        self.scene = slicer.vtkMRMLScene()
        cache, io = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
        cache.SetRemoteCacheDirectory(str(scratch))
        io.SetCacheManager(cache)
        self.scene.SetDataIOManager(io)
        self.application_logic = slicer.vtkSlicerApplicationLogic()
        self.application_logic.SetHomeDirectory(str(scratch))
        self.application_logic.SetShareDirectory("share")
        colors = (
            scratch / "share" / "ColorFiles" / "GenericColors.txt"
        )  # label maps need it; the wheel lacks it
        colors.parent.mkdir(parents=True, exist_ok=True)
        colors.write_text("0 background 0 0 0 0\n1 tissue 0 255 0 255\n2 bone 255 255 0 255\n")
        self.application_logic.SetMRMLScene(self.scene)
        self.logics = {name: make() for name, make in LOGICS.items()}
        for name, logic in self.logics.items():
            logic.SetMRMLApplicationLogic(self.application_logic)
            self.application_logic.SetModuleLogic(name, logic)
            logic.SetMRMLScene(self.scene)
        self.scene.AddObserver(self.scene.NodeAboutToBeRemovedEvent, _remove_hierarchy_item)
        self._add_slice_views()
        self._add_3d_view(size)

    def _add_slice_views(self):
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(self.scene)
        self.slices = {}
        for name, orientation in (("Red", "Axial"), ("Green", "Coronal"), ("Yellow", "Sagittal")):
            logic = self.slices[name] = slicer.vtkMRMLSliceLogic()
            logic.SetMRMLApplicationLogic(self.application_logic)
            logic.SetMRMLScene(self.scene)
            logic.AddSliceNode(name).SetOrientation(orientation)

    def _add_3d_view(self, size):
        self.renderer, self.window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self.window.SetOffScreenRendering(1)
        self.window.SetSize(*size)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.interactor.SetInteractorStyle(vtk.vtkInteractorStyleUser())
        self.interactor.Initialize()
        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        factory.SetMRMLApplicationLogic(self.application_logic)
        for name in (f"vtkMRML{pattern % 'DisplayableManager'}" for pattern in MANAGERS):
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self.managers = factory.InstantiateDisplayableManagers(self.renderer)
        self._view_logic = slicer.vtkMRMLViewLogic()
        self._view_logic.SetMRMLScene(self.scene)
        self.view = self._view_logic.AddViewNode("1")
        self.managers.SetMRMLDisplayableNode(self.view)
        self._style = slicer.vtkMRMLThreeDViewInteractorStyle()
        self._style.SetDisplayableManagers(self.managers)
        self._style.SetInteractor(self.interactor)

    def close(self):
        self.scene.Clear(1)
        self.window.Finalize()

    def nodes(self, class_name):
        count = self.scene.GetNumberOfNodesByClass(class_name)
        return [self.scene.GetNthNodeByClass(index, class_name) for index in range(count)]

    def slice_centre(self, name="Red"):
        return slicer.util.arrayFromVTKMatrix(self.slices[name].GetSliceNode().GetSliceToRAS())[:3, 3]

    def pixel(self, ras):
        self.renderer.SetWorldPoint(*ras, 1)
        self.renderer.WorldToDisplay()
        return np.round(self.renderer.GetDisplayPoint()[:2]).astype(int)

    def click(self, ras, drag=(0, 0), control=False):
        """Press the left button over a point, move by `drag` pixels, and let go."""
        self.window.Render()
        start = self.pixel(ras)
        self.interactor.SetEventInformation(*start.tolist(), control, 0)
        self.interactor.MouseMoveEvent()
        self.interactor.LeftButtonPressEvent()
        if any(drag):
            self.interactor.SetEventInformation(*(start + drag).tolist(), control, 0)
            self.interactor.MouseMoveEvent()
        self.interactor.LeftButtonReleaseEvent()

    def screenshot(self):
        """The 3D view as RGB, indexed [y, x] with y upwards."""
        self.window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self.window)
        grab.ReadFrontBufferOff()
        grab.Update()
        width, height, _ = grab.GetOutput().GetDimensions()
        return vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3).copy()
