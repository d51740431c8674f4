from support.slicer_fixtures import as_in_slicer, world  # noqa: F401
