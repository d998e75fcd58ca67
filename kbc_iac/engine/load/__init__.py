"""From a project directory to `Desired`: read_settings, then read_sources, then compile_project."""
