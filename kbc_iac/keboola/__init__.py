"""The client for Keboola's HTTP APIs. This package knows endpoints and their quirks, but nothing about plans."""
