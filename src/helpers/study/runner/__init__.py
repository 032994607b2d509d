"""Planning a study, running its chapters, and recording the run."""
