"""A 3D view and a slice view that render and take mouse events as in the app, without a screen."""

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

MANAGERS_3D = ("Camera%s", "View%s", "Model%s", "Markups%s", "Segmentations%s3D", "ColorLegend%s")
MANAGERS_2D = ("Crosshair%s", "Markups%s", "ModelSlice%s", "Segmentations%s2D")


class RenderedView:
    def __init__(self, application_logic, factory, managers, size):
        self.renderer, self.window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self.window.SetOffScreenRendering(1)
        self.window.SetMultiSamples(0)
        self.window.SetSize(*size)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.interactor.SetInteractorStyle(vtk.vtkInteractorStyleUser())
        self.interactor.Initialize()
        factory.SetMRMLApplicationLogic(application_logic)
        for name in (f"vtkMRML{pattern % 'DisplayableManager'}" for pattern in managers):
            if not factory.IsDisplayableManagerRegistered(name):
                factory.RegisterDisplayableManager(name)
        self.managers = factory.InstantiateDisplayableManagers(self.renderer)

    def _show(self, node, style):
        self.node, self._style = node, style
        self.managers.SetMRMLDisplayableNode(node)
        style.SetDisplayableManagers(self.managers)
        style.SetInteractor(self.interactor)

    def click(self, ras, drag=(0, 0), control=False, button="Left"):
        """Press a button over a point, move by `drag` pixels, and let go."""
        start = self.hover(ras, control)
        getattr(self.interactor, f"{button}ButtonPressEvent")()
        if any(drag):
            self.interactor.SetEventInformation(*(start + drag).tolist(), control, 0)
            self.interactor.MouseMoveEvent()
        getattr(self.interactor, f"{button}ButtonReleaseEvent")()

    def hover(self, ras, control=False):
        self.window.Render()
        place = self.pixel(ras)
        self.interactor.SetEventInformation(*place.tolist(), control, 0)
        self.interactor.MouseMoveEvent()
        return place

    def screenshot(self):
        """As RGB, indexed [y, x] with y upwards."""
        self.window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self.window)
        grab.ReadFrontBufferOff()
        grab.Update()
        width, height, _ = grab.GetOutput().GetDimensions()
        return vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3).copy()


class ThreeDView(RenderedView):
    def __init__(self, application_logic, size):
        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        super().__init__(application_logic, factory, MANAGERS_3D, size)
        self._logic = slicer.vtkMRMLViewLogic()
        self._logic.SetMRMLScene(application_logic.GetMRMLScene())
        self._show(self._logic.AddViewNode("1"), slicer.vtkMRMLThreeDViewInteractorStyle())

    def pixel(self, ras):
        self.renderer.SetWorldPoint(*ras, 1)
        self.renderer.WorldToDisplay()
        return np.round(self.renderer.GetDisplayPoint()[:2]).astype(int)


class SliceView(RenderedView):
    def __init__(self, application_logic, logic, size):
        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        super().__init__(application_logic, factory, MANAGERS_2D, size)
        self.logic = logic
        self.renderer.GetActiveCamera().ParallelProjectionOn()
        logic.ResizeSliceNode(*size)
        self._image = vtk.vtkActor2D()
        self._image.SetMapper(vtk.vtkImageMapper())
        self._image.GetMapper().SetColorWindow(255)
        self._image.GetMapper().SetColorLevel(127.5)
        self._image.GetProperty().SetDisplayLocationToBackground()
        self.renderer.AddViewProp(self._image)
        self.window.AddObserver("StartEvent", self._connect_image)
        style = slicer.vtkMRMLSliceViewInteractorStyle()
        self._show(logic.GetSliceNode(), style)
        style.SetSliceLogic(logic)

    def _connect_image(self, *_):
        image = self.logic.GetImageDataConnection()
        self._image.SetVisibility(image is not None)
        self._image.GetMapper().SetInputConnection(image)

    def pixel(self, ras):
        to_ras = slicer.util.arrayFromVTKMatrix(self.node.GetXYToRAS())
        return np.round(np.linalg.solve(to_ras, [*ras, 1])[:2]).astype(int)
