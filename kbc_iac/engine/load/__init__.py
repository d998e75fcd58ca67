"""Loads a project directory into the desired resources: call read_settings, read_sources, then compile_project."""
