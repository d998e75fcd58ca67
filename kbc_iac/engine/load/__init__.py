"""Turns a project directory into `Desired`: call read_settings, then read_sources, then compile_project."""
