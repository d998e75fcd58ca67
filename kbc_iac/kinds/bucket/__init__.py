"""Buckets, with their sharing and their links to the buckets of other projects."""
