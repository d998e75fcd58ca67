"""What buckets and tables share. They hold data, have no versions and no trash, and jobs change them too."""
