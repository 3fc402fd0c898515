"""The articles in a browsing log: which they are, and their headlines and tags."""
