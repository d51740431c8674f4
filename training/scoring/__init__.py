"""The parts of `training.score`: labelling a data set as the product would, and reporting on it."""
