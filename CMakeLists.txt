cmake_minimum_required(VERSION 3.16.3...3.19.7 FATAL_ERROR)

project(TopoLab)

# A publisher fills in the three URLs; docs/slicer-development.md says with what.
set(EXTENSION_HOMEPAGE "")
set(EXTENSION_ICONURL "")
set(EXTENSION_SCREENSHOTURLS "")
set(EXTENSION_CATEGORY "Cardiac")
set(EXTENSION_CONTRIBUTORS "The TopoLab for 3D Slicer contributors")
set(EXTENSION_DESCRIPTION "Names the coronary arteries in a segmentation and draws them as coloured centrelines, to be corrected with a click and exported. Research software, not a medical device.")
set(EXTENSION_DEPENDS "PyTorch")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(TopoLabSlicer)

# Files are installed by their path below the calling folder, so the library is listed from here.
slicerMacroBuildScriptedModule(
  NAME TopoLabLib
  SCRIPTS
    TopoLabLib/__init__.py
    TopoLabLib/__main__.py
    TopoLabLib/anatomy.py
    TopoLabLib/batch.py
    TopoLabLib/case.py
    TopoLabLib/centerline/__init__.py
    TopoLabLib/centerline/aorta.py
    TopoLabLib/centerline/assemble.py
    TopoLabLib/centerline/bridges.py
    TopoLabLib/centerline/courses.py
    TopoLabLib/centerline/coverage.py
    TopoLabLib/centerline/ends.py
    TopoLabLib/centerline/extra_ostia.py
    TopoLabLib/centerline/extract.py
    TopoLabLib/centerline/inlet.py
    TopoLabLib/centerline/loops.py
    TopoLabLib/centerline/ostia.py
    TopoLabLib/centerline/skeleton.py
    TopoLabLib/centerline/thinning.py
    TopoLabLib/centerline/voxels.py
    TopoLabLib/cli/__init__.py
    TopoLabLib/cli/arguments.py
    TopoLabLib/cli/edit.py
    TopoLabLib/cli/label.py
    TopoLabLib/cli/results.py
    TopoLabLib/coverage.py
    TopoLabLib/decoding/__init__.py
    TopoLabLib/decoding/exact.py
    TopoLabLib/decoding/most_confident.py
    TopoLabLib/decoding/pins.py
    TopoLabLib/edits.py
    TopoLabLib/errors.py
    TopoLabLib/exporting.py
    TopoLabLib/formats/__init__.py
    TopoLabLib/formats/atomic.py
    TopoLabLib/formats/case_parts.py
    TopoLabLib/formats/fields.py
    TopoLabLib/formats/label_files.py
    TopoLabLib/formats/label_maps.py
    TopoLabLib/formats/labelled_tree.py
    TopoLabLib/formats/markups.py
    TopoLabLib/formats/polydata.py
    TopoLabLib/formats/tables.py
    TopoLabLib/formats/tree_json.py
    TopoLabLib/formats/volumes.py
    TopoLabLib/formats/voxel_files/__init__.py
    TopoLabLib/formats/voxel_files/dicom.py
    TopoLabLib/formats/voxel_files/labels.py
    TopoLabLib/formats/voxel_files/metaimage.py
    TopoLabLib/formats/voxel_files/nifti.py
    TopoLabLib/formats/voxel_files/nrrd.py
    TopoLabLib/formats/voxel_files/stored.py
    TopoLabLib/graph.py
    TopoLabLib/labelling.py
    TopoLabLib/limits.py
    TopoLabLib/locating.py
    TopoLabLib/naming.py
    TopoLabLib/network/__init__.py
    TopoLabLib/network/batch.py
    TopoLabLib/network/between_segments.py
    TopoLabLib/network/classifier.py
    TopoLabLib/network/committee.py
    TopoLabLib/network/config.py
    TopoLabLib/network/courses.py
    TopoLabLib/network/encoder.py
    TopoLabLib/network/encoder_input.py
    TopoLabLib/network/geometry.py
    TopoLabLib/network/model.py
    TopoLabLib/network/plausibility.py
    TopoLabLib/network/sampling.py
    TopoLabLib/network/topolab.py
    TopoLabLib/network/transformer.py
    TopoLabLib/network/within_segment.py
    TopoLabLib/pipeline.py
    TopoLabLib/polyline.py
    TopoLabLib/preview/__init__.py
    TopoLabLib/preview/lettering.py
    TopoLabLib/preview/picture.py
    TopoLabLib/preview/tubes.py
    TopoLabLib/rasterize.py
    TopoLabLib/report/__init__.py
    TopoLabLib/report/compare.py
    TopoLabLib/report/dominance.py
    TopoLabLib/report/scct.py
    TopoLabLib/report/voxels.py
    TopoLabLib/reshaping.py
    TopoLabLib/resources.py
    TopoLabLib/review/__init__.py
    TopoLabLib/review/case_folder.py
    TopoLabLib/review/case_names.py
    TopoLabLib/review/corrections.py
    TopoLabLib/review/doubt.py
    TopoLabLib/review/pairing.py
    TopoLabLib/review/scanning.py
    TopoLabLib/review/session.py
    TopoLabLib/review/worklist.py
    TopoLabLib/scores.py
    TopoLabLib/scoring.py
    TopoLabLib/structure.py
    TopoLabLib/tree.py
    TopoLabLib/volume.py
    TopoLabLib/worker/__init__.py
    TopoLabLib/worker/jobs.py
    TopoLabLib/worker/messages.py
    TopoLabLib/worker/serve.py
  RESOURCES
    Resources/Demo/synthetic_heart.nii.gz
    Resources/Icons/TopoLab.png
    Resources/Models/topolab.pt
    Resources/Schemes/coronary14.json
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
