"""The steps of the module panel. Each shows the state of the logic and passes on what the user does."""
