"""Reads NIfTI, NRRD and MetaImage a slab at a time.

SimpleITK holds the whole volume twice, fills in a half-copied NIfTI without a word, and reads
`x.nii` when asked for `x.nii.gz`. A mask needs only its few non-zero voxels, and none of that.
"""
